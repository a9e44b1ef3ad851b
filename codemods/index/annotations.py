"""These functions find a function's annotations, and say when they are evaluated."""

import ast
import re
from collections.abc import Iterable

from codemods.index import syntax
from codemods.index.module import Function, Module


def has_lazy_annotations(module: Module) -> bool:
    return getattr(module.own("annotations"), "module", None) == "__future__"


def _of_signature(node: syntax.FunctionNode) -> list[ast.expr]:
    return list(filter(None, [*(item.annotation for item in syntax.parameters(node.args)), node.returns]))


def own_annotations(function: Function) -> list[ast.expr]:
    return _of_signature(function.node)


def inner_annotations(function: Function) -> list[ast.expr]:
    """Those of local variables are left out, since they are never evaluated."""
    found = []
    for node in () if function.is_flat else function.nodes:
        if isinstance(node, syntax.FunctionNode):
            found += _of_signature(node)
        elif isinstance(node, ast.ClassDef):
            found += [item.annotation for item in syntax.statements(node.body) if isinstance(item, ast.AnnAssign)]
    return found


def quoted_names(annotations: Iterable[ast.expr]) -> set[str]:
    texts = filter(None, map(syntax.string_value, syntax.walk(*annotations)))
    return {name for text in texts for name in re.findall(r"(?<![\w.])\w+", text)}
