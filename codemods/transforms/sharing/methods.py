"""The methods that may be shared, and whether the same text means the same thing in two places."""

import ast
from collections.abc import Collection, Hashable, Iterator, Sequence

from codemods.clones.fingerprint import fingerprint
from codemods.clones.template import is_mutable
from codemods.index import syntax
from codemods.index.checks import receiver_kind
from codemods.index.decorators import Decorator, Effect
from codemods.index.memo import by_text, remembered
from codemods.index.mentions import Mention, mentions
from codemods.index.module import Class, Function, Import, Module, Scope
from codemods.index.project import Project
from codemods.transforms.findings import Concern, Doubt, Objection, Site

REASONS = {
    "marked-as-copy": "It is marked `# Copied from`, and a tool keeps it in step with its source.",
    "tied-to-class": "It uses a `__private` name, `__class__` or a name from its class's body.",
    "reads-own-source": "It looks at its own frame, name or line numbers.",
    "class-decorator": "A decorator of its class rewrites the class's methods.",
    "under-given": "Hypothesis fails a `@given` method that two classes share.",
    "stateful": "A decorator or a mutable default keeps state that each copy has to itself.",
    "different-globals": "The same names mean different things in the copies' modules.",
    "method-resolution": "Some class would find another method than it does now, or gain a test.",
    "no-home": "No module can hold the shared code without a new dependency or an import cycle.",
    "no-good-name": "Every name that would describe the shared code is taken.",
}
REWRITES_METHODS = Effect.PATCHES | Effect.EXPANDS | Effect.OPAQUE | Effect.WRAPS
_BINDING = {"staticmethod", "classmethod", "property", "cached_property"}
_INTROSPECTION = (
    "<locals>",
    "_getframe",
    "currentframe",
    "co_firstlineno",
    "_lineno",
    "__qualname__",
    "extract_stack",
    "inspect.stack",
)


def site_of(function: Function) -> Site:
    return Site(function, function.node)


def owner_of(method: Function) -> Class:
    assert method.owner
    return method.owner


@remembered
def test_classes(project: Project) -> list[Class]:
    """The top-level classes that run tests, or that such a class inherits from."""
    return [
        cls
        for module in project.suite.test_code
        for cls in module.classes
        if is_plainly_bound(cls) and project.suite.runners_of(cls)
    ]


def is_plainly_bound(definition: Function | Class) -> bool:
    outer = definition.owner or definition.module
    bindings = outer.bindings[definition.name]
    return len(bindings) == 1 and not bindings[0].conditional


def shareable_methods(project: Project, transform: str) -> list[Function]:
    return [method for cls in test_classes(project) for method in _shareable_in(cls, transform)]


@remembered
def _shareable_in(cls: Class, transform: str) -> list[Function]:
    return [
        method
        for method in cls.functions
        if is_plainly_bound(method) and method.sketch.work and not site_of(method).is_ignored(transform)
    ]


def is_test(project: Project, method: Function) -> bool:
    return method.name.startswith("test") or project.suite.is_test_name(method.name)


def repeated_lines(copies: Sequence[Function]) -> int:
    return sum(copy.size for copy in copies) - max(copy.size for copy in copies)


def header_nodes(function: Function) -> list[ast.expr]:
    """What is evaluated when the `def` runs."""
    arguments = function.node.args
    annotations = [item.annotation for item in syntax.parameters(arguments)]
    nodes = [*function.node.decorator_list, *arguments.defaults, *arguments.kw_defaults, *annotations]
    return [node for node in (*nodes, function.node.returns) if node]


@by_text
def header_names(function: Function) -> frozenset[str]:
    return frozenset(syntax.names_read(*header_nodes(function)))


@by_text
def header_key(function: Function) -> tuple[Hashable, Hashable]:
    arguments = function.node.args
    defaults = [*arguments.defaults, *arguments.kw_defaults]
    return tuple(map(syntax.structure, function.node.decorator_list)), tuple(
        node and syntax.structure(node) for node in defaults
    )


def meaning(project: Project, scope: Scope, name: str) -> Hashable:
    """Equal for names that stand for one thing. Imports are compared without parsing what they name."""
    return _meaning(project, scope.module, name)


@remembered
def _meaning(project: Project, module: Module, name: str) -> Hashable:
    bindings = module.bindings.get(name, [])
    target = bindings[0].target if len(bindings) == 1 else None
    if isinstance(target, Import):
        location = project.names.locator.find(module.path, target.module, target.level)
        if not location or not project.files.is_parsed(location):
            return location or target.module, target.member
    symbol = project.names.lookup(module, name)
    if isinstance(symbol, Function) and _is_stateless(project, symbol):  # a helper that was pasted into each module
        return name, fingerprint(symbol), header_key(symbol), meanings(project, symbol, with_header=True)
    return (module, name) if name.startswith("__") or symbol is None else symbol


def _is_stateless(project: Project, function: Function) -> bool:
    """It reads only imports and builtins, and its module only ever calls it."""
    module = function.module
    if function.node.decorator_list or "#" in function.text or any(map(is_mutable, header_nodes(function))):
        return False
    if not all(name not in module.bindings or isinstance(module.own(name), Import) for name in function.globals):
        return False
    return is_plainly_bound(function) and not any(mentions(module, function.name, _is_not_called))


def _is_not_called(module: Module, start: int, end: int) -> bool:
    return not module.source.text.startswith("(", end)


def globals_without(function: Function, apart_from: Collection[ast.expr]) -> frozenset[str]:
    if not apart_from:
        return function.globals
    inside = {part for node in function.nodes if node in apart_from for part in syntax.walk(node)}
    return function.globals & {n.id for n in function.nodes if isinstance(n, ast.Name) and n not in inside}


def meanings(
    project: Project, function: Function, *, with_header: bool, apart_from: Collection[ast.expr] = ()
) -> Hashable:
    names, module = globals_without(function, apart_from), function.module
    names = names | header_names(function) if with_header else names
    is_tied = not names.isdisjoint(("globals", "eval", "exec")) or reaches_its_module(function)
    return is_tied and module, *[(name, _meaning(project, module, name)) for name in sorted(names)]


@by_text
def reaches_its_module(function: Function) -> bool:
    """By a `global` statement or a relative import."""
    nodes = function.nodes if "global" in function.text or "import" in function.text else ()
    return any(isinstance(node, ast.Global) or (isinstance(node, ast.ImportFrom) and node.level) for node in nodes)


def different_globals(project: Project, copies: Sequence[Function]) -> Objection:
    names = [name for name in sorted(copies[0].globals) if len({meaning(project, c, name) for c in copies}) > 1]
    return Objection(
        "different-globals", f"`{names[0]}` is not the same in each." if names else "They use their own modules."
    )


@by_text
def super_names(function: Function) -> frozenset[str] | None:
    """The attributes that it takes from `super()`. None if it uses `super` in any other way."""
    if "super" not in function.text:
        return frozenset()
    nested = {id(inner) for node in function.nodes if isinstance(node, ast.ClassDef) for inner in syntax.walk(node)}
    own = [node for node in function.nodes if id(node) not in nested]
    reads = [n for n in own if isinstance(n, ast.Attribute) and receiver_kind(function, n.value) == "super"]
    uses = sum(isinstance(node, ast.Name) and node.id == "super" for node in own)
    is_plain = len(reads) == uses and not any(getattr(node.value, "args", None) for node in reads)
    return frozenset(node.attr for node in reads) if is_plain else None


def body_concerns(project: Project, method: Function) -> Iterator[Concern]:
    """Why its body may not run from another class."""
    source, owner = method.module.source, owner_of(method)
    if "Copied" in method.module.words:
        above = [
            *source.comments_above(syntax.first_line(method.node)),
            *source.comments_above(syntax.first_line(owner.node)),
        ]
        if any("opied from" in comment.text for comment in above) or "# Copied from" in method.text:
            yield Objection("marked-as-copy", f"{method.qualname} is marked as a copy that a tool keeps in step.")
    if private := _name_tied_to_class(method):
        yield Objection("tied-to-class", f"{method.qualname} uses {private}, which depends on its class.")
    if super_names(method) is None:
        yield Objection("tied-to-class", f"{method.qualname} uses `super` with a class of its own choosing.")
    if clue := _introspection_in(method):
        yield Objection("reads-own-source", f"{method.qualname} uses {clue}, which may depend on where it is written.")
    yield from class_concerns(project, owner)


@by_text
def _name_tied_to_class(method: Function) -> str | None:
    if "__" not in method.text:
        return None
    names = [method.name, *(syntax.last_name(node) or getattr(node, "arg", None) or "" for node in method.nodes)]
    private = (name for name in names if name.startswith("__") and not name.endswith("__"))
    return next(private, "__class__" if "__class__" in method.globals else None)


@by_text
def _introspection_in(method: Function) -> str | None:
    return next((clue for clue in _INTROSPECTION if clue in method.text), None)


@remembered
def class_concerns(project: Project, cls: Class) -> list[Concern]:
    return list(_class_concerns(project, cls))


def _class_concerns(project: Project, cls: Class) -> Iterator[Concern]:
    for decorator in project.decorators.on(cls):
        if decorator.effect & REWRITES_METHODS:
            yield Objection("class-decorator", f"{decorator.label} rewrites the methods of {cls.name}.")
        elif Effect.UNKNOWN in decorator.effect:
            yield Doubt(f"{decorator.label} could not be resolved; see that it leaves the methods of {cls.name} alone.")
    for ancestor in project.hierarchy.lineage(cls):
        has_metaclass = any(syntax.last_name(item.value) != "ABCMeta" for item in ancestor.node.keywords)
        if has_metaclass or "__init_subclass__" in ancestor.bindings:
            yield Doubt(f"{ancestor.name} takes part in building its subclasses; see that inherited methods suit it.")


def move_concerns(project: Project, method: Function) -> Iterator[Concern]:
    """Why the whole `def`, decorators and all, may not be inherited instead."""
    yield from body_concerns(project, method)
    owner = owner_of(method)
    for decorator in project.decorators.on(method):
        if Effect.GIVEN in decorator.effect:
            yield Objection("under-given", f"{method.qualname} is under @given, which two classes may not share.")
        elif decorator.effect & (Effect.PARAMETRIZES | Effect.EXPANDS | Effect.PATCHES) and _holds_state(decorator):
            yield Objection("stateful", f"{decorator.label} on {method.qualname} holds an iterator or a mutable value.")
        elif Effect.OPAQUE in decorator.effect and not _only_binds(decorator.node):
            yield Objection("stateful", f"{decorator.label} wraps {method.qualname}, and may keep state for each copy.")
        elif Effect.UNKNOWN in decorator.effect and syntax.last_name(decorator.node) not in _BINDING:
            yield Doubt(f"{decorator.label} could not be resolved; see that classes can share what it returns.")
    arguments = method.node.args
    if any(node and is_mutable(node) for node in (*arguments.defaults, *arguments.kw_defaults)):
        yield Objection("stateful", f"{method.qualname} has a mutable default, which the classes would share.")
    if names := owner.bindings.keys() & header_names(method):
        yield Objection("tied-to-class", f"{method.qualname} reads {min(names)} from the body of its class.")
    if method.name in _read_in_class_body(owner):
        yield Objection("tied-to-class", f"The body of {owner.name} refers to {method.name}.")
    for mention in _uses_in_module(owner):
        parent = mention.parents[0] if mention.parents else None
        is_called = len(mention.parents) > 1 and getattr(mention.parents[1], "func", None) is parent
        takes_method = isinstance(parent, ast.Attribute) and parent.attr in (method.name, "__dict__") and not is_called
        if takes_method or syntax.dotted(getattr(parent, "func", mention.node)) == "vars":
            yield Objection("tied-to-class", f"{mention.where} handles the methods of {owner.name} itself.")
    for base in project.hierarchy.unresolved_bases(owner):
        yield Doubt(f"The base class {base} could not be resolved; see that it treats inherited methods alike.")


@remembered
def _uses_in_module(cls: Class) -> list[Mention]:
    text = cls.module.source.text
    return list(mentions(cls.module, cls.name)) if f"{cls.name}." in text or f"vars({cls.name}" in text else []


def _only_binds(node: ast.expr) -> bool:
    is_fixture = syntax.last_name(syntax.callee(node)) == "fixture"
    is_per_test = not any(item.arg in ("scope", "params") for item in getattr(node, "keywords", ()))
    return syntax.last_name(node) in _BINDING or (is_fixture and is_per_test)


def _holds_state(decorator: Decorator) -> bool:
    """The first class would use up an iterator, or change a row for the next."""
    call = decorator.node
    if not isinstance(call, ast.Call):
        return False
    if Effect.PATCHES in decorator.effect:
        values = [*call.args, *(item.value for item in call.keywords)]
        return syntax.last_name(call.func) != "dict" and any(map(is_mutable, values))
    rows = syntax.argument(call, int(Effect.PARAMETRIZES in decorator.effect), "argvalues", "input")
    if not isinstance(rows, ast.List | ast.Tuple):
        return bool(rows and not syntax.dotted(rows) and syntax.dotted(syntax.callee(rows)) != "range")
    is_param = [syntax.last_name(syntax.callee(row)) == "param" for row in rows.elts]
    cells = [
        cell
        for row, plain in zip(rows.elts, is_param, strict=True)
        for cell in (getattr(row, "args", []) if plain else [row])
    ]
    return any(map(is_mutable, cells))


@remembered
def _read_in_class_body(cls: Class) -> set[str]:
    others = [node for node in cls.node.body if not isinstance(node, syntax.FunctionNode)]
    return syntax.names_read(*others, *(node for method in cls.functions for node in header_nodes(method)))
