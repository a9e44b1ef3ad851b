"""Why a method, or its body, may not run from another class."""

import ast
from collections.abc import Iterator

from codemods.clones.template import is_mutable
from codemods.index import syntax
from codemods.index.decorators import Behavior, Decorator
from codemods.index.definitions import header_names, header_nodes, owner_of, super_names
from codemods.index.memo import by_text, remembered
from codemods.index.mentions import Mention, mentions
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

REWRITES_METHODS = Behavior.PATCHES | Behavior.EXPANDS | Behavior.OPAQUE | Behavior.WRAPS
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


def body_concerns(project: Project, method: Function) -> Iterator[Concern]:
    """Why its body may not run from another class."""
    source, owner = method.module.source, owner_of(method)
    if "Copied" in method.module.words:
        above = [
            *source.comments_above(syntax.first_line(method.node)),
            *source.comments_above(syntax.first_line(owner.node)),
        ]
        if any("opied from" in comment.text for comment in above) or "# Copied from" in method.text:
            yield Decline("marked-as-copy", f"{method.qualname} is marked as a copy that a tool keeps in step.")
    if private := _name_tied_to_class(method):
        yield Decline("tied-to-class", f"{method.qualname} uses {private}, which depends on its class.")
    if super_names(method) is None:
        yield Decline("tied-to-class", f"{method.qualname} uses `super` with a class of its own choosing.")
    if clue := _introspection_in(method):
        yield Decline("reads-own-source", f"{method.qualname} uses {clue}, which may depend on where it is written.")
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
        if decorator.behavior & REWRITES_METHODS:
            yield Decline("class-decorator", f"{decorator.label} rewrites the methods of {cls.name}.")
        elif Behavior.UNKNOWN in decorator.behavior:
            yield Doubt(f"{decorator.label} could not be resolved; see that it leaves the methods of {cls.name} alone.")
    for ancestor in project.hierarchy.lineage(cls):
        has_metaclass = any(syntax.last_name(item.value) != "ABCMeta" for item in ancestor.node.keywords)
        if has_metaclass or "__init_subclass__" in ancestor.bindings:
            yield Doubt(f"{ancestor.name} takes part in building its subclasses; see that inherited methods suit it.")


@remembered
def move_concerns(project: Project, method: Function) -> list[Concern]:
    """Why the whole `def`, decorators and all, may not be inherited instead."""
    return list(_move_concerns(project, method))


def _move_concerns(project: Project, method: Function) -> Iterator[Concern]:
    yield from body_concerns(project, method)
    owner = owner_of(method)
    for decorator in project.decorators.on(method):
        if Behavior.GIVEN in decorator.behavior:
            yield Decline("under-given", f"{method.qualname} is under @given, which two classes may not share.")
        elif decorator.behavior & (Behavior.PARAMETRIZES | Behavior.EXPANDS | Behavior.PATCHES) and _holds_state(
            decorator
        ):
            yield Decline("stateful", f"{decorator.label} on {method.qualname} holds an iterator or a mutable value.")
        elif Behavior.OPAQUE in decorator.behavior and not _only_binds(decorator.node):
            yield Decline("stateful", f"{decorator.label} wraps {method.qualname}, and may keep state for each copy.")
        elif Behavior.UNKNOWN in decorator.behavior and syntax.last_name(decorator.node) not in _BINDING:
            yield Doubt(f"{decorator.label} could not be resolved; see that classes can share what it returns.")
    arguments = method.node.args
    if any(node and is_mutable(node) for node in (*arguments.defaults, *arguments.kw_defaults)):
        yield Decline("stateful", f"{method.qualname} has a mutable default, which the classes would share.")
    if names := owner.bindings.keys() & header_names(method):
        yield Decline("tied-to-class", f"{method.qualname} reads {min(names)} from the body of its class.")
    if method.name in _read_in_class_body(owner):
        yield Decline("tied-to-class", f"The body of {owner.name} refers to {method.name}.")
    for mention in _uses_in_module(owner):
        parent = mention.parents[0] if mention.parents else None
        is_called = len(mention.parents) > 1 and getattr(mention.parents[1], "func", None) is parent
        takes_method = isinstance(parent, ast.Attribute) and parent.attr in (method.name, "__dict__") and not is_called
        if takes_method or syntax.dotted(getattr(parent, "func", mention.node)) == "vars":
            yield Decline("tied-to-class", f"{mention.where} handles the methods of {owner.name} itself.")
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
    if Behavior.PATCHES in decorator.behavior:
        values = [*call.args, *(item.value for item in call.keywords)]
        return syntax.last_name(call.func) != "dict" and any(map(is_mutable, values))
    rows = syntax.argument(call, int(Behavior.PARAMETRIZES in decorator.behavior), "argvalues", "input")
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
