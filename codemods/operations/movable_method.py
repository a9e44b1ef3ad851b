"""These are the preconditions that one method must meet by itself, wherever it is to go."""

import ast
import re
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.decorators import Behavior, Decorator
from codemods.index.definitions import (
    header_names,
    names_called,
    names_read_by_body,
    nodes_spelling,
    owner_of,
    super_names,
)
from codemods.index.frames import frame_reader
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt
from codemods.operations.own_members import (
    builder_concerns,
    class_decorator_concerns,
    decorator_name,
    handled_from_outside,
)
from codemods.operations.shared_state import state_concerns

# Python has no other way to learn where a function is written.
_PLACE_OF_DEFINITION = ("co_firstlineno", "f_lineno", "tb_lineno", "co_qualname", "__qualname__")
_STACK = ("_getframe", "currentframe", "extract_stack")
# Python calls these while it builds a class, so that a base's own differs from a subclass's own.
_BUILD_CLASSES = ("__init_subclass__", "__class_getitem__", "__set_name__", "__new__", "__eq__", "__hash__")
# These bases have no metaclass, and find tests as `unittest` does.
_PLAIN_BASES = ("twisted.trial.unittest.", "tornado.testing.", "testtools.", "pyfakefs.", "numpy.testing.TestCase")


def body_concerns(project: Project, method: Function) -> Iterator[Concern]:
    """The method's body is to run from another class."""
    if _is_marked_as_copy(method):
        yield Decline("marked-as-copy", f"{method.qualname} is marked as a copy that a tool keeps in step.")
    if private := _name_tied_to_class(method):
        yield Decline("tied-to-class", f"{method.qualname} uses {private}, which depends on its class.")
    if super_names(method) is None:
        yield Decline("tied-to-class", f"{method.qualname} uses `super` with a class of its own choosing.")
    if clue := _place_read_by(method):
        yield Decline("reads-own-source", f"{method.qualname} uses {clue}, which may depend on where it is written.")
    yield from class_decorator_concerns(project, owner_of(method))


def _is_marked_as_copy(method: Function) -> bool:
    source = method.module.source
    if "Copied" not in method.module.words:
        return False
    comments = [
        *source.comments_above(syntax.first_line(method.node)),
        *source.comments_above(syntax.first_line(owner_of(method).node)),
        *source.comments_in(syntax.first_line(method.node), syntax.last_line(method.node)),
    ]
    return any("Copied from" in comment.text for comment in comments)


@by_text
def _name_tied_to_class(method: Function) -> str | None:
    nodes = nodes_spelling(method, "__")
    names = [method.name, *(syntax.last_name(node) or getattr(node, "arg", None) or "" for node in nodes)]
    private = (name for name in names if name.startswith("__") and not name.endswith("__"))
    return next(private, "__class__" if "__class__" in method.globals else None)


def _place_read_by(method: Function) -> str | None:
    for node in nodes_spelling(method, *_PLACE_OF_DEFINITION, *_STACK, "<locals>"):
        if syntax.last_name(node) in (*_PLACE_OF_DEFINITION, *_STACK):
            return syntax.last_name(node)
        if "<locals>" in (syntax.string_value(node) or ""):
            return "<locals>"
    return None


@remembered
def method_concerns(project: Project, method: Function) -> list[Concern]:
    """The whole `def`, with its decorators, is to be inherited. What its class decides is in `owner_concerns`."""
    return list(_method_concerns(project, method))


def _method_concerns(project: Project, method: Function) -> Iterator[Concern]:
    owner = owner_of(method)
    yield from (concern for concern in body_concerns(project, method) if isinstance(concern, Decline))
    if method.name in _BUILD_CLASSES:
        yield Decline("tied-to-class", f"{method.qualname} takes part in building classes.")
    if any(map(_makes_abstract, project.decorators.on(method))):
        yield Decline("tied-to-class", f"{method.qualname} is what makes its class abstract.")
    for decorator in project.decorators.on(method):
        library = decorator_name(project, decorator).partition(".")[0]
        if library in ("ddt", "absl") and Behavior.EXPANDS in decorator.behavior:
            yield Decline("class-decorator", f"{library} expands {method.name} only in the class that defines it.")
    yield from state_concerns(project, method)
    if names := owner.bindings.keys() & header_names(method):
        yield Decline("tied-to-class", f"{method.qualname} reads {min(names)} from the body of its class.")
    if method.name in names_read_by_body(owner):
        yield Decline("tied-to-class", f"The body of {owner.name} refers to {method.name}.")
    yield from handled_from_outside(project, method)
    if reader := frame_reader(project, method):
        yield Doubt(f"{reader.qualname} looks at the stack; see that it needs neither the file nor the line of a test.")
    if _shows_a_local_definition(method):
        yield Doubt(f"What {method.name} defines will have another qualified name; see that no check spells it out.")
    if path := _reader_of_local_names(project, method):
        yield Doubt(f"What {method.name} defines will have one name in all classes, and {path} reads such names.")


def _makes_abstract(decorator: Decorator) -> bool:
    """The spelling is all that there is to go by where a decorator cannot be read."""
    return Behavior.ABSTRACT in decorator.behavior or syntax.last_name(decorator.node).startswith("abstract")


def _reader_of_local_names(project: Project, method: Function) -> str | None:
    """The method has a local class or function, and uses code that may register it under its qualified name."""
    if not method.sketch.has_definitions:
        return None
    for name, receiver in [*names_called(method), *((name, None) for name in _heads_of_local_definitions(method))]:
        symbol = None if receiver else project.names.resolve_dotted(method, name)
        for code in project.hierarchy.lineage(symbol) if isinstance(symbol, Class) else [symbol]:
            if isinstance(code, Class | Function) and "__qualname__" in code.module.words:
                return code.module.path
    return None


def _heads_of_local_definitions(method: Function) -> Iterator[str]:
    """These are their decorators, bases and metaclasses."""
    for node in method.nodes:
        if isinstance(node, syntax.Definition):
            heads = [
                *node.decorator_list,
                *getattr(node, "bases", ()),
                *(k.value for k in getattr(node, "keywords", ())),
            ]
            yield from filter(None, map(syntax.dotted, heads))


@by_text
def _shows_a_local_definition(method: Function) -> bool:
    """The `repr` of a nested function or class holds the name of the method's class."""
    if method.is_flat or not any(isinstance(node, syntax.Definition | ast.Lambda) for node in method.nodes):
        return False
    strings = (syntax.string_value(node) or "" for node in method.nodes)
    return any(re.search(rf"\.{re.escape(method.name)}\b", text) for text in strings)


@remembered
def owner_concerns(project: Project, cls: Class) -> list[Concern]:
    """The class is to inherit methods that it now defines."""
    unknown = (base for base in project.hierarchy.unresolved_bases(cls) if not base.startswith(_PLAIN_BASES))
    note = "The base class {} could not be resolved; see that it treats inherited methods alike."
    return [*builder_concerns(project, cls), *(Doubt(note.format(base)) for base in unknown)]
