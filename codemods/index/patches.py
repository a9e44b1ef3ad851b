"""This says whether a module rebinds, patches or mutates what a name stands for."""

import ast
import re

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.mentions import SPACE, Mention, after_loose_dots, is_near, mentions
from codemods.index.module import Import, Module

_PATCHER = re.compile(r"patch|(set|del)(attr|item|env)|swap|override|stub|putenv", re.IGNORECASE)
_NAMESPACE = re.compile(r"globals|vars|__dict__|modules")
MUTATORS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear"}
    | {"popitem", "setdefault", "update", "move_to_end", "subtract", "__setitem__", "__delitem__"}
    | {"add", "discard", "difference_update", "intersection_update", "symmetric_difference_update"}
    | {"appendleft", "extendleft", "popleft", "rotate"}
)
_ANY_MUTATOR = "|".join(sorted(MUTATORS))
# Calling a name, computing with it, or reading an attribute of it, changes nothing.
_MAY_CHANGE = re.compile(rf"(?!\(| ?(?:==|[-+*/]+(?![-+*/=]))|\.(?=\w)(?!(?:{_ANY_MUTATOR})\b))")
_PATCHING = (
    "patch",
    "setattr",
    "setitem",
    "setenv",
    "putenv",
    "del ",
    "del(",
    "del[",
    "del\t",
    "del\\",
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
_INDEXED_OR_MUTATED = re.compile(rf"(?:{SPACE}|\))*+(?:\[|\.{SPACE}*+(?:{_ANY_MUTATOR})\b)")
# What may follow an attribute that is assigned to, or that ends a string.
_AFTER_A_TARGET = re.compile(r"""["']|[^\r\n]*?(?:(?<![=!])=(?!=)|[:#]| in |[,\\]\s*?[\r\n])|\s*?[\r\n]""")


@remembered
def is_patched_in(module: Module, name: str) -> bool:
    return any(map(_changes_it, mentions(module, name, _may_change_it)))


def _may_change_it(module: Module, start: int, end: int) -> object:
    """The answer comes from the text, which spares looking into most functions."""
    text = module.source.text
    return _MAY_CHANGE.match(text, end) and (
        _INDEXED_OR_MUTATED.match(text, end)
        or (text.endswith(".", 0, start) and _AFTER_A_TARGET.match(text, end))
        or is_near(module, start, _PATCHING)
        or start in after_loose_dots(module)
    )


def _changes_an_item(mention: Mention) -> bool:
    """It reads as `name[a][b] = c` or `name[a].append(b)`, where the name may also be a namespace's key."""
    holder = mention.node
    for parent in mention.parents:
        if isinstance(parent, ast.Attribute):
            return holder is not mention.node and parent.attr in MUTATORS
        if not isinstance(parent, ast.Subscript):
            break
        if parent.value is not holder and not _NAMESPACE.search(ast.unparse(parent.value)):
            break
        if not isinstance(parent.ctx, ast.Load):
            return True
        holder = parent
    return False


def _updates_a_namespace(node: ast.AST) -> bool:
    """It reads as `globals().update(...)` or `module.__dict__ |= ...`."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in MUTATORS:
        return bool(_NAMESPACE.search(ast.unparse(node.func.value)))
    return isinstance(node, ast.AugAssign) and bool(_NAMESPACE.search(ast.unparse(node.target)))


def _changes_it(mention: Mention) -> bool:
    node, parent = mention.node, mention.parents[0] if mention.parents else None
    if isinstance(parent, ast.Attribute) and parent.attr in MUTATORS:
        # `nx.reverse(graph)` only looks like a mutation: `nx` is a module.
        target = mention.scope.module.own(syntax.dotted(node) or "")
        return not (isinstance(target, Import) and not target.member)
    if isinstance(node, ast.Global) or _changes_an_item(mention):
        return True
    if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return syntax.dotted(node.value) not in ("self", "cls")
    if isinstance(parent, ast.Subscript) and not isinstance(parent.ctx, ast.Load):
        return False
    if isinstance(node, ast.keyword | ast.Constant) and any(map(_updates_a_namespace, mention.parents[:3])):
        return True
    call = next((p for p in mention.parents[:2] if isinstance(p, ast.Call) and p.func is not node), None)
    spelled = syntax.dotted(call.func) or "" if call else ""
    if isinstance(node, ast.Name | ast.Attribute):  # The object that is handed over is changed only as a mapping.
        return bool(re.search(r"patch\.dict|(set|del|swap_?)item", spelled))
    return bool(_PATCHER.search(spelled)) or (isinstance(node, ast.Constant) and "." in str(node.value))
