"""This module makes the names of new code mean, at one place in a file, what their author meant."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from codemods.edits.draft import Draft
from codemods.edits.errors import EditError
from codemods.edits.spelling import NewImport
from codemods.index import known, syntax
from codemods.index.module import Class, Function, Import, Module
from codemods.index.nodes import nodes_of
from codemods.index.project import Project
from codemods.index.qualified import module_names, origin_of
from codemods.model import Decline
from codemods.operations.operation import Concern, Operation, checked
from codemods.patterns.pattern import Pattern, whole_names

_MOCK = NewImport("unittest", "mock")


def _free_names(pattern: Pattern) -> list[str]:
    """The result holds each whole dotted name that the pattern reads and does not bind."""
    nodes = syntax.walk(*pattern.body)
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= syntax.names_bound(*pattern.body) | {node.arg for node in nodes if isinstance(node, ast.arg)}
    return sorted({name for name in whole_names(pattern) if name.partition(".")[0] not in own})


def full_name(name: str, imports: Sequence[NewImport]) -> str:
    """The result is what a dotted name stands for after these imports."""
    root, dot, rest = name.partition(".")
    item = next((item for item in imports if item.bound == root), None)
    if item and (item.member or item.alias):
        name = ".".join(filter(None, [item.module, item.member])) + dot + rest
    return known.canonical(name)


def missing_definition(project: Project, importer: str, imports: Sequence[NewImport]) -> str:
    """The result names a module of the project that lacks what is imported from it, and is empty if none does."""
    locator = project.names.locator
    for item in imports:
        location = locator.find(importer, item.module) if item.member else None
        home = project.files.module_at(location)
        is_open = not home or home.stars or {item.member, "__getattr__"} & home.bindings.keys()
        if not is_open and locator.find_member(importer, item.module, 0, item.member) == location:
            return f"{location} does not define `{item.member}`"
    return ""


@dataclass
class NameSpeller:
    """This collects how the names of new code are written at a node, and which imports that takes."""

    project: Project
    module: Module
    at: ast.expr | ast.stmt
    names: dict[str, str] = field(default_factory=dict)
    _needed: list[NewImport] = field(default_factory=list)
    _concerns: list[Concern] = field(default_factory=list)

    def add(self, pattern: Pattern, imports: Sequence[NewImport], *, is_for_any_file: bool) -> None:
        """Code that `is_for_any_file` means the module by `json`. Other code means whatever the file calls so."""
        for name in _free_names(pattern):
            root = name.partition(".")[0]
            if item := next((item for item in imports if item.bound == root), None):
                self._spell(name, item)
            elif "." in name and root in module_names(self.project) and (is_for_any_file or not self._is_bound(root)):
                is_submodule = name.startswith("unittest.mock.")
                self._spell(name, _MOCK if root == "mock" else NewImport("unittest.mock" if is_submodule else root))

    def operation(self) -> Operation:
        def edit(draft: Draft) -> None:
            draft.file(self.module).imports.extend(self._needed)

        def imports_exist(before: Project, after: Project) -> None:
            """This is checked afterwards, since the same change may add the definition."""
            if missing := missing_definition(after, self.module.path, self._needed):
                raise EditError(missing)

        return Operation(edit, (self.module.path,), checked(self._concerns), invariants=(imports_exist,))

    def _spell(self, name: str, item: NewImport) -> None:
        project, module, full = self.project, self.module, full_name(name, [item])
        location = project.names.locator.find(module.path, item.module)
        if item.member and location == module.path:
            self.names[name] = item.member + name.removeprefix(item.bound)
            if self._is_local(item.member) or not self._has_run(item.member, self._first_binding(item.member)):
                self._decline("name-taken", f"`{item.member}` is not defined at this point, or means something else.")
            return
        is_submodule = not item.member and not item.alias and "." in item.module
        if spellings := sorted(self._existing(full, item), key=len):
            self.names[name] = name if name in spellings else spellings[0]
        elif self._is_bound(item.bound) and not (is_submodule and self._origin(item.bound) == item.bound):
            self._decline("name-taken", f"The new code needs `{item.code}`, but `{item.bound}` is taken here.")
        else:
            self._needed.append(item)

    def _existing(self, full: str, item: NewImport) -> Iterator[str]:
        """The result holds the ways to write the name with imports that have run. `import a` does not load `a.b`."""
        wanted = known.canonical(".".join(filter(None, [item.module, item.member])))
        scope = nodes_of(self.module).scope_of(self.at)
        imports = {name: self.module.own(name) for name in self.module.bindings}
        imports.update(scope.local_imports if isinstance(scope, Function) else {})
        for name, target in imports.items():
            if not isinstance(target, Import) or not (target.level or name in full or target.module in full):
                continue
            origin = self._origin(name)
            is_loaded = len(origin) >= len(wanted) or (not item.member and self._imports_module(wanted))
            if origin and f"{full}.".startswith(f"{origin}.") and is_loaded and self._has_run(name, target.node):
                yield name + full.removeprefix(origin)

    def _imports_module(self, name: str) -> bool:
        nodes = (item.node for item in self.module.imports if isinstance(item.node, ast.Import))
        return any(alias.name == name for node in nodes for alias in node.names)

    def _first_binding(self, name: str) -> ast.stmt | None:
        return next((binding.statement for binding in self.module.bindings.get(name, ())), None)

    def _has_run(self, name: str, statement: ast.stmt | None) -> bool:
        if statement is None:
            return False
        nodes = nodes_of(self.module)
        guards = (node.test for node in nodes.ancestors(statement) if isinstance(node, ast.If))
        if any(syntax.last_name(test) == "TYPE_CHECKING" for test in guards):
            return False
        runs_later = isinstance(nodes.scope_of(self.at), Function) and not self._is_local(name)
        return runs_later or syntax.last_line(statement) < self.at.lineno

    def _origin(self, name: str) -> str:
        return origin_of(self.project, self.module, name, self.at)

    def _is_local(self, name: str) -> bool:
        nodes = nodes_of(self.module)
        scope = nodes.scope_of(self.at)
        own = scope.locals if isinstance(scope, Function) else scope.bindings if isinstance(scope, Class) else ()
        return name in own or nodes.is_shadowed(name, self.at)

    def _is_bound(self, name: str) -> bool:
        return (
            self._is_local(name) or name in self.module.bindings or bool(self.project.names.lookup(self.module, name))
        )

    def _decline(self, reason: str, message: str) -> None:
        self._concerns.append(Decline(reason, message))
