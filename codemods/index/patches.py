"""Whether a module rebinds, patches or mutates what a name stands for."""

import ast
import re

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.mentions import Mention, is_near, mentions
from codemods.index.module import Import, Module

_PATCHER = re.compile(r"patch|(set|del)(attr|item|env)|swap|override|stub|putenv", re.IGNORECASE)
_MUTATORS = frozenset(
    [
        "add",
        "append",
        "clear",
        "discard",
        "extend",
        "insert",
        "pop",
        "popitem",
        "remove",
        "reverse",
        "setdefault",
        "sort",
        "update",
    ]
)
_ANY_MUTATOR = "|".join(sorted(_MUTATORS))
# Calling a name, computing with it, or reading an attribute of it, changes nothing.
_MAY_CHANGE = re.compile(rf"(?!\(| ?(?:==|[-+*/]+(?![-+*/=]))|\.(?!(?:{_ANY_MUTATOR})\b))")
_PATCHING = (
    "patch",
    "setattr",
    "setitem",
    "setenv",
    "putenv",
    "del ",
    "delattr",
    "delitem",
    "delenv",
    "swap",
    "override",
    "stub",
    "global",
    "vars",
    "__dict__",
    "modules",
)
_INDEXED_OR_MUTATED = re.compile(rf"[\s)]*(?:\[|\.\s*(?:{_ANY_MUTATOR})\b)")
# What may follow an attribute that is assigned to, or that ends a string.
_AFTER_A_TARGET = re.compile(r"""["']|[^\r\n]*?(?:(?<![=!])=(?!=)|[:#]| in |[,\\]\s*?[\r\n])|\s*?[\r\n]""")


@remembered
def is_patched_in(module: Module, name: str) -> bool:
    return any(map(_changes_it, mentions(module, name, _may_change_it)))


def _may_change_it(module: Module, start: int, end: int) -> object:
    """From the text, which spares looking into most functions."""
    text = module.source.text
    return _MAY_CHANGE.match(text, end) and (
        _INDEXED_OR_MUTATED.match(text, end)
        or (text.endswith(".", 0, start) and _AFTER_A_TARGET.match(text, end))
        or is_near(module, start, _PATCHING)
    )


def _changes_it(mention: Mention) -> bool:
    node, parent = mention.node, mention.parents[0] if mention.parents else None
    if isinstance(parent, ast.Attribute) and parent.attr in _MUTATORS:
        # `nx.reverse(graph)` only looks like a mutation: `nx` is a module.
        target = mention.scope.module.own(syntax.dotted(node) or "")
        return not (isinstance(target, Import) and not target.member)
    if isinstance(node, ast.Global):
        return True
    if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return syntax.dotted(node.value) not in ("self", "cls")
    if isinstance(parent, ast.Subscript) and not isinstance(parent.ctx, ast.Load):
        return parent.value is node or bool(re.search(r"globals|vars|__dict__|modules", ast.unparse(parent.value)))
    call = next((p for p in mention.parents[:2] if isinstance(p, ast.Call) and p.func is not node), None)
    spelled = syntax.dotted(call.func) or "" if call else ""
    if isinstance(node, ast.Name | ast.Attribute):  # the object handed over is changed only as a mapping
        return bool(re.search(r"patch\.dict|(set|del|swap_?)item", spelled))
    return bool(_PATCHER.search(spelled)) or (isinstance(node, ast.Constant) and "." in str(node.value))
