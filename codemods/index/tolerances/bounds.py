"""A plain comparison such as `assert drift < 1e-4` has a tolerance too, which is called a bound."""

import ast
import re

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Function

_DIFFERENCE = re.compile(r"abs|diff|err(or)?s?($|_)|dist|drift|deviation|delta|norm$|resid|mse|mae", re.IGNORECASE)
_COUNT = re.compile(r"^len$|count|size|shape|numel|^n(um)?_|mem|bytes|time|elapsed|duration|seconds", re.IGNORECASE)


def is_number(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


@remembered
def is_bound(function: Function, value: ast.expr, limit: ast.expr) -> bool:
    """A bound is an upper limit on a difference, and not on a count or a size."""
    if isinstance(value, ast.Constant) or not (
        is_number(limit) or syntax.dotted(limit) or isinstance(limit, ast.IfExp)
    ):
        return False
    names = [name for node in syntax.walk(value) if (name := syntax.last_name(node))]
    if any(map(_COUNT.search, names)) and not any(name in ("abs", "fabs") for name in names):
        return False
    number = limit.value if isinstance(limit, ast.Constant) else None
    is_small = isinstance(number, float) and 0 < number < 0.1
    if is_small or re.search(r"tol|eps|max_diff", syntax.last_name(limit), re.IGNORECASE):
        return True
    if spelled := syntax.dotted(value):
        sources = [n.value for n in function.nodes if type(n) is ast.Assign and syntax.dotted(n.targets[0]) == spelled]
        names += map(syntax.last_name, syntax.walk(*sources))
    return any(map(_DIFFERENCE.search, names)) and number != 0 and "len" not in names
