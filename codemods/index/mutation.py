"""These functions tell whether a function may change an object that it is given."""

import ast
import re
from enum import Enum, auto

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Function, Variable
from codemods.index.patches import MUTATORS
from codemods.index.project import Project

_READING_FUNCTIONS = re.compile(
    r"assert(Count|Dict|List|Not|Sequence|Set)?Equal|assert(Not)?In|assert_(allclose|(array_)?(almost_)?equal|close)"
    r"|all|any|approx|array|bool|dict|enumerate|format|frozenset|isinstance|join|len|list|max|min|print|repr"
    r"|reversed|set|sorted|str|sum|tuple|zip"
)
_READING_METHODS = re.compile(r"copy|count|get|index|issubset|issuperset|items|keys|values")
MAY_BE_MUTABLE = (ast.List, ast.Set, ast.Dict, ast.Call, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_READS = (ast.Assert, ast.BinOp, ast.Compare, ast.For, ast.FormattedValue, ast.If, ast.Starred, ast.UnaryOp)


class Use(Enum):
    READ = auto()
    UNKNOWN = auto()
    CHANGED = auto()


def use_of_name(function: Function, name: str, seen: frozenset[str] = frozenset()) -> Use:
    """The result is the worst that the function does to the list, set or dict in this local."""
    if name in seen:
        return Use.READ
    uses = [use_of(function, node, seen | {name}) for node in function.name_nodes if node.id == name]
    return max(uses, key=lambda use: use.value, default=Use.READ)


def use_of(function: Function, node: ast.expr, seen: frozenset[str] = frozenset()) -> Use:
    """The answer is about the container itself, and not about what it holds."""
    parent = function.parents.get(node)
    if isinstance(parent, ast.AugAssign):
        return Use.CHANGED if node is parent.target else Use.READ
    if isinstance(getattr(node, "ctx", None), ast.Store) or isinstance(parent, (*_READS, ast.comprehension)):
        return Use.READ
    match parent:
        case ast.Subscript():
            return Use.READ if isinstance(parent.ctx, ast.Load) else Use.CHANGED
        case ast.Attribute() if parent.attr in MUTATORS or parent.attr.startswith("pop"):
            return Use.CHANGED
        case ast.Attribute() if _READING_METHODS.fullmatch(parent.attr):
            return Use.READ
        case ast.Assign(targets=[ast.Name(id=alias)]):
            return use_of_name(function, alias, seen)
        case ast.keyword(arg=None):
            return Use.READ
        case ast.keyword():
            parent = function.parents[parent]
    callee = syntax.last_name(parent.func) if isinstance(parent, ast.Call) else ""
    return Use.READ if _READING_FUNCTIONS.fullmatch(callee) else Use.UNKNOWN


@remembered
def global_changed_by(project: Project, function: Function, depth: int) -> str | None:
    """The function changes this variable of a module, or one that it calls does, within that many further calls."""
    for node in function.nodes:
        if isinstance(node, ast.Global):
            return node.names[0]
        if not isinstance(node, ast.Name) or node.id in function.locals:
            continue
        if isinstance(function.module.own(node.id), Variable):
            parent = function.parents.get(node)
            is_set = isinstance(parent, ast.Attribute) and not isinstance(parent.ctx, ast.Load)
            if is_set or use_of(function, node) is Use.CHANGED:
                return node.id
    calls = (node for node in function.nodes if isinstance(node, ast.Call)) if depth else ()
    for callee in dict.fromkeys(project.names.resolve(function, call.func) for call in calls):
        if isinstance(callee, Function) and (name := global_changed_by(project, callee, depth - 1)):
            return name
    return None


def is_flat_container(node: ast.expr) -> bool:
    """A list, set or dict is flat if nothing in it can change."""
    inner = syntax.walk(*syntax.children(node))
    return isinstance(node, ast.List | ast.Set | ast.Dict) and not any(
        isinstance(part, MAY_BE_MUTABLE) for part in inner
    )
