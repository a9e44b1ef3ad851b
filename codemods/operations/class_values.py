"""Where copies of a method differ, the shared method asks its class: for an attribute, or through a short method."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from codemods.edits import classes
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.attributes import hands_over_self, touched_by_runner
from codemods.index.constants import is_always_bound
from codemods.index.definitions import has_metaclass, has_plain_receiver, owner_of, sets_attribute
from codemods.index.memo import remembered
from codemods.index.module import Class, External, Function, Import, Module, Variable
from codemods.index.mutation import Use, is_flat_container, use_of
from codemods.index.names import sole_value
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import attribute_concerns, borrowed_concerns
from codemods.operations.change_local import closure_doubts
from codemods.operations.evaluate_earlier import evaluate_earlier
from codemods.operations.operation import Concern, Doubt
from codemods.operations.own_members import is_only_a_base
from codemods.workspace.source import Comment, with_line_feeds

# Python binds none of these to an instance: built-ins, dtypes, exceptions, constants and some standard classes.
_NOT_BOUND = re.compile(
    r"builtins\.\w+|(numpy|torch|jax\.numpy|tensorflow|cupy)\.b?(u?int|float|complex|bool)\d*_?"
    r"|.*\.(\w+(Error|Warning|Exception)|[A-Z][A-Z\d_]+)|collections\.\w*(Dict|dict|deque|Counter)"
    r"|(array|collections|datetime|decimal|fractions|io|ipaddress|pathlib|queue)\.[A-Z]\w+"
    r"|array\.array|datetime\.(date|time|datetime|timedelta)"
)
_NO_DESCRIPTORS = ("builtins.object", "abc.ABC", "typing.", "enum.", "collections.")
_TAKES_A_TYPE = dict.fromkeys(["isinstance", "issubclass", "assertIsInstance", "assertNotIsInstance"], 1)


@dataclass(frozen=True)
class ClassValue:
    """Each class gives this value under one name."""

    name: str
    places: Mapping[Function, Sequence[ast.expr]]
    is_method: bool
    arguments: Mapping[Function, Sequence[str]]  # A method is passed these locals, as each copy calls them.
    is_there: bool = False  # Each class has it under this name already.

    @property
    def sources(self) -> dict[Class, Function]:
        """The value of each class is taken from this copy."""
        return {owner_of(copy): copy for copy in reversed(list(self.places))}

    @property
    def read_by_class(self) -> set[str]:
        """The bodies of the classes will read these globals, which no other new attribute may hide."""
        written = () if self.is_method or self.is_there else self.places.values()
        return syntax.names_read(*(nodes[0] for nodes in written))

    def use_in(self, copy: Function) -> str:
        call = f"({', '.join(self.arguments.get(copy, ()))})" if self.is_method else ""
        return f"{copy.receiver}.{self.name}{call}"


def can_be_attribute(project: Project, method: Function, node: ast.expr) -> bool:
    """The value must be fixed at import, and the tests must be able to share the one object."""
    if isinstance(node, ast.Constant):
        return True
    parts = syntax.walk(node)
    if any(isinstance(part, ast.Call | ast.comprehension | ast.Lambda) for part in parts):
        return False
    is_container = any(isinstance(part, ast.List | ast.Set | ast.Dict) for part in parts)
    if is_container and not (is_flat_container(node) and use_of(method, node) is Use.READ):
        return False
    call = next((parent for parent in method.ancestors(node) if isinstance(parent, ast.Call)), None)
    if is_container and call and project.checks.callees_in(method, [call.func]):  # A helper's name proves nothing.
        return False
    symbol = project.names.resolve(method, node)
    if isinstance(symbol, Class) and project.hierarchy.may_be_test_case(symbol):  # pytest would collect it there.
        return False
    return not any(evaluate_earlier(project, method, node, owner_of(method).node.lineno))


def existing_attribute(project: Project, value: ClassValue) -> str | None:
    """Every class sets this attribute to its own value already, and nothing replaces it."""
    names = [_attributes_holding(project, copy, value.places[copy][0]) for copy in value.sources.values()]
    shared = (name for name in names[0] if all(name in own for own in names))
    return next((name for name in shared if all(_is_final(project, cls, name) for cls in value.sources)), None)


def _attributes_holding(project: Project, copy: Function, node: ast.expr) -> list[str]:
    """Only a name counts, since a number or a string may equal another by chance."""
    if not syntax.dotted(node):
        return []
    cls, code = owner_of(copy), _attribute(project, copy, node)
    variables = (item for item in map(cls.own, cls.bindings) if isinstance(item, Variable))
    plain = (item for item in variables if not item.name.startswith("__") and is_always_bound(cls, item.name))
    return [item.name for item in plain if (value := sole_value(item)) and cls.module.source.segment(value) == code]


def _is_final(project: Project, cls: Class, name: str) -> bool:
    hierarchy = project.hierarchy
    for heir in hierarchy.descendants(cls):
        if hierarchy.find(heir, name) is not cls.own(name) or not is_only_a_base(project, heir):
            return False
    relatives = hierarchy.family(cls)
    if any(relative.node.decorator_list or has_metaclass(relative) for relative in relatives):
        return False
    if any(sets_attribute(relative, name) or any(map(hands_over_self, relative.functions)) for relative in relatives):
        return False
    return not project.uses.is_patched(name) and name not in touched_by_runner(project).names


def can_hold_value(method: Function, node: ast.expr) -> bool:
    """The method must be able to reach its class at that place, and the expression to leave as it is written."""
    source = method.module.source
    if isinstance(node, AttributeName):
        node = node.attribute
    if not has_plain_receiver(method) and not _is_outside_other_receivers(method, node):
        return False
    if any(source.start(node) <= c.start < source.end(node) for c in _comments_in(method, node)):
        return False
    if node in _inside_f_strings(method):
        # Before Python 3.12, a position inside an f-string may be wrong. `{x=}` prints its own text.
        follows = source.text[source.end(node) : source.line_end(syntax.last_line(node))].partition("}")[0]
        return source.segment(node) == ast.unparse(node) and not re.search(r"=\s*([!:].*)?$", follows)
    return True


def _is_outside_other_receivers(method: Function, node: ast.expr) -> bool:
    """The methods of a local class have their own `self`, which hides the test's only inside them."""
    names = (item for item in method.name_nodes if item.id == method.receiver)
    if not method.receiver or any(type(item.ctx) is not ast.Load for item in names):
        return False
    return not any(isinstance(outer, syntax.FunctionNode | ast.Lambda) for outer in method.ancestors(node))


@remembered
def _inside_f_strings(method: Function) -> set[ast.AST]:
    return {part for node in method.nodes if type(node) is ast.JoinedStr for part in syntax.walk(*node.values)}


def _comments_in(method: Function, node: ast.expr) -> list[Comment]:
    last = syntax.last_line(node)
    return method.module.source.comments_in(node.lineno, last) if last > node.lineno and "#" in method.text else []


def can_be_passed(method: Function, name: str, node: ast.expr) -> bool:
    """A local is read to be passed, even where the expression would not read it. So it must be bound by then."""
    if any(isinstance(item.ctx, ast.Del) for item in method.name_nodes if item.id == name):
        return False
    inner: ast.AST = node
    for parent in (*method.ancestors(node), method.node):
        block = getattr(parent, "body", None)
        if isinstance(block, list) and inner in block:
            earlier = [item for item in block[: block.index(inner)] if isinstance(item, ast.Assign | ast.With)]
            heads = [item for statement in [*earlier, parent] for item in _binding_parts(statement)]
            if name in syntax.names_bound(*heads):
                return True
        loops = getattr(parent, "generators", ()) if getattr(parent, "elt", None) is inner else ()
        if name in syntax.names_bound(*(loop.target for loop in loops)):
            return True
        inner = parent
    return name in method.parameters


def _binding_parts(statement: ast.AST) -> list[ast.AST]:
    match statement:
        case ast.Assign():
            return [*statement.targets]
        case ast.With():
            return [*statement.items]
        case ast.For():
            return [statement.target]
    return []


def value_concerns(project: Project, values: Sequence[ClassValue], holders: Sequence[Class]) -> Iterator[Concern]:
    for value in values:
        if any(value.name in other.read_by_class for other in values if other is not value):
            yield Decline("no-good-name", f"The attribute {value.name} would hide a global that another value reads.")
        concerns = attribute_concerns(project, list(value.sources) if value.is_there else holders, value.name)
        yield from (item for item in concerns if isinstance(item, Doubt) or not value.is_there)
        for copy, nodes in value.places.items():
            for node in nodes:
                yield from closure_doubts(copy, node.attribute if isinstance(node, AttributeName) else node)
    for copy in dict.fromkeys(copy for value in values for copy in value.places):
        yield from borrowed_concerns(project, copy)


def write_values(draft: Draft, cls: Class, given: Sequence[tuple[ClassValue, Function]], *, is_emptied: bool) -> None:
    """Each value comes with the copy that it is taken from. The class is emptied if it keeps no method of its own."""
    file, project = draft.file(cls.module), draft.project
    draft.claim(*((heir, value.name) for heir in project.hierarchy.descendants(cls) for value, _ in given))
    draft.claim((cls, "its attributes"))
    attributes = [f"{v.name} = {_attribute(project, copy, v.places[copy][0])}" for v, copy in given if not v.is_method]
    methods = [_method(value, copy) for value, copy in given if value.is_method]
    code = "\n\n".join(filter(None, ["\n".join(attributes), *methods]))
    classes.add_members(file, cls, code, opens_with_method=not attributes, methods_remain=not is_emptied)


def _code(copy: Function, node: ast.expr) -> str:
    source = copy.module.source
    if isinstance(node, AttributeName):
        quote = "'" if source.text.count("'") > source.text.count('"') else '"'
        return f"{quote}{node.attribute.attr}{quote}"
    text = with_line_feeds(source.segment(node))
    return f"({text})" if "\n" in text else text


def _attribute(project: Project, copy: Function, node: ast.expr) -> str:
    code = _code(copy, node)
    return f"staticmethod({code})" if may_be_bound(project, copy, node) else code


def may_be_bound(project: Project, copy: Function, node: ast.expr) -> bool:
    """A function would be bound to `self` on its way out of the class."""
    may_be_function = syntax.dotted(node) or isinstance(node, ast.Subscript | ast.IfExp | ast.BoolOp)
    return bool(may_be_function) and not _is_data(project, copy, node)


def _is_data(project: Project, copy: Function, node: ast.expr) -> bool:
    symbol = project.names.resolve(copy, node)
    if isinstance(symbol, Variable):
        value = sole_value(symbol)
        made_by = project.names.resolve(symbol.scope, value.func) if isinstance(value, ast.Call) else None
        is_instance = isinstance(made_by, Class) and not _may_be_a_descriptor(project, made_by)
        return is_instance or isinstance(value, ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.Set | ast.BinOp)
    if isinstance(symbol, External):
        is_known = names_a_module(project, copy, node) or bool(_NOT_BOUND.fullmatch(symbol.name))
        return is_known or _is_used_as_a_type(copy, node)
    return isinstance(symbol, Class | Module)


def _may_be_a_descriptor(project: Project, cls: Class) -> bool:
    """A base from another package may have `__get__`, as the fields of an ORM do."""
    hierarchy = project.hierarchy
    if any(not name.startswith(_NO_DESCRIPTORS) for name in hierarchy.externals(cls)):
        return True
    return any(hierarchy.find(cls, name) for name in ("__get__", "__set_name__"))


def _is_used_as_a_type(copy: Function, node: ast.expr) -> bool:
    """These calls raise unless they are given a class."""
    call = copy.parents.get(node)
    position = _TAKES_A_TYPE.get(syntax.last_name(call.func)) if isinstance(call, ast.Call) else None
    return isinstance(call, ast.Call) and position is not None and call.args[position : position + 1] == [node]


def names_a_module(project: Project, copy: Function, node: ast.expr) -> bool:
    binding = copy.module.own(node.id) if isinstance(node, ast.Name) else None
    is_plain_import = isinstance(binding, Import) and binding.member is None
    return is_plain_import or isinstance(project.names.resolve(copy, node), Module)


def _method(value: ClassValue, copy: Function) -> str:
    is_of_class = any(other.is_decorated("classmethod") for other in value.places)
    parameters = ", ".join([str(copy.receiver), *value.arguments.get(copy, ())])
    header = "@classmethod\n" if is_of_class else ""
    return f"{header}def {value.name}({parameters}):\n    return {_code(copy, value.places[copy][0])}"
