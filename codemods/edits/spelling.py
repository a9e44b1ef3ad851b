"""How to write a library's name at one place in a file, and which import that takes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from codemods.edits.errors import EditError
from codemods.index import known, syntax
from codemods.index.module import Class, External, Function, Import, Scope
from codemods.index.project import Project


@dataclass(frozen=True)
class NewImport:
    module: str  # with the dots of a relative import
    member: str | None = None
    alias: str | None = None
    pragma: str = field(default="", compare=False)  # a comment for a linter, to follow the statement

    @property
    def bound(self) -> str:
        return self.alias or self.member or self.module.partition(".")[0]

    @property
    def item(self) -> str:
        return (self.member or self.module) + (f" as {self.alias}" if self.alias else "")

    @property
    def code(self) -> str:
        return f"from {self.module} import {self.item}" if self.member else f"import {self.item}"


def spell(project: Project, scope: Scope, line: int, qualified: str, *, short: bool) -> tuple[str, NewImport | None]:
    """`short` asks for `from package import name`, where the file has that habit or none."""
    package, _, rest = qualified.partition(".")
    module = scope.module
    has_from_import = any(item.module == package and item.member not in (None, "strategies") for item in module.imports)
    existing = sorted(_existing(project, scope, line, qualified), key=len)
    by_member = NewImport(package, rest.partition(".")[0])
    if existing and not (short and has_from_import and "." in existing[0] and _is_free(project, scope, by_member)):
        return existing[0], None
    options = [(qualified, NewImport(package)), (rest, by_member)]
    aliased = (f"_{qualified}", NewImport(package, alias=f"_{package}"))
    for spelling, needed in [*(reversed(options) if short else options), aliased]:
        if _is_free(project, scope, needed):
            return spelling, needed
    raise EditError(f"every spelling of {qualified} is taken")


def _existing(project: Project, scope: Scope, line: int, qualified: str) -> Iterator[str]:
    module = scope.module
    imported = [name for name in module.bindings if isinstance(module.own(name), Import)]
    for name in {*imported, *qualified.split(".")[:2]}:
        is_local = isinstance(scope, Function) and name in scope.locals
        if is_local or not _is_always_bound(scope, name, qualified):
            continue
        # Only names that can lead there are resolved, since resolving may parse library code.
        target = module.own(name)
        if isinstance(target, Import) and not {target.member, target.module} & {*qualified.split(".")}:
            continue
        symbol = project.names.lookup(scope, name, line)
        if isinstance(symbol, External) and f"{qualified}.".startswith(f"{symbol.name}."):
            yield name + qualified[len(symbol.name) :]


def _is_always_bound(scope: Scope, name: str, qualified: str) -> bool:
    """An import under `if` may not have run. A guarded import of a framework has, if its tests exist."""
    bindings = scope.module.bindings.get(name, [])
    return not bindings or not known.is_standard(qualified) or any(not binding.conditional for binding in bindings)


def _is_free(project: Project, scope: Scope, needed: NewImport) -> bool:
    name, module = needed.bound, scope.module
    if isinstance(scope, Function) and name in scope.locals:
        return False
    if isinstance(scope, Class) and name in scope.bindings:
        return False
    if name in module.bindings or project.names.lookup(module, name):
        return False
    # A star import that we cannot read may bring a name that the module uses.
    return not (module.stars and name in module.words and name in syntax.names_read(module.node))
