"""These functions answer small questions about syntax trees."""

import ast
import builtins
import re
from collections.abc import Callable, Iterable, Iterator
from keyword import iskeyword
from typing import Any, TypeGuard, get_args

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Definition = FunctionNode | ast.ClassDef
# Two nodes that differ only in these fields are the same code.
IGNORED_FIELDS = frozenset(["ctx", "kind", "type_comment"])
_BUILTINS = frozenset([*dir(builtins), *dir(type(builtins))])
_SIMPLE = frozenset([ast.Assign, ast.Expr, ast.Assert, ast.Return, ast.ImportFrom, ast.Import])
_BIND_NOTHING = frozenset([ast.Constant, ast.Attribute, ast.Call, ast.keyword, ast.Assign, ast.Expr, ast.Tuple])
_NAMED = Definition | ast.ExceptHandler | ast.MatchAs | ast.MatchStar
_SCOPES = (*get_args(Definition), ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# This is a field of `%` or of `str.format`, with any key, flags and width.
_PLACEHOLDER = re.compile(r"%(?:\(\w*\))?[-+#*. \d]*\w|\{(?:[^{}]|\{[^{}]*\})*\}")
_SHOWS_TEXT = frozenset(
    [
        *("print", "debug", "info", "warning", "error", "exception", "log", "warn", "write_line"),
        *("skip", "skipIf", "skipUnless", "skipif", "skipTest", "xfail", "fail"),
    ]
)


# Python 3.14's template strings are built as f-strings are.
INTERPOLATED_STRINGS = (ast.JoinedStr, getattr(ast, "TemplateStr", ast.JoinedStr))
INTERPOLATIONS = (ast.FormattedValue, getattr(ast, "Interpolation", ast.FormattedValue))


def dotted(node: ast.AST) -> str | None:
    """The result is `a.b.c` for a chain of attributes on a name."""
    attributes = ""
    while type(node) is ast.Attribute:
        attributes, node = f".{node.attr}{attributes}", node.value
    return node.id + attributes if type(node) is ast.Name else None


def last_name(node: ast.AST) -> str:
    """The result is `c` for `a.b.c`, `a().c` or `c`."""
    return node.attr if type(node) is ast.Attribute else node.id if type(node) is ast.Name else ""


def callee(node: ast.expr) -> ast.expr:
    return node.func if type(node) is ast.Call else node


def is_name(text: str) -> bool:
    return text.isidentifier() and not iskeyword(text)


def is_builtin(name: str) -> bool:
    return name in _BUILTINS


def string_value(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_none(node: ast.AST | None) -> bool:
    return node is None or (isinstance(node, ast.Constant) and node.value is None)


def is_bare_return(node: ast.AST) -> bool:
    return isinstance(node, ast.Return) and is_none(node.value)


def is_filler(node: ast.stmt) -> bool:
    """A filler is a statement that does nothing: `pass`, `...` or a string."""
    return type(node) is ast.Pass or (type(node) is ast.Expr and isinstance(node.value, ast.Constant))


def has_docstring(node: Definition | ast.Module) -> bool:
    first = node.body[0] if node.body else None
    return type(first) is ast.Expr and string_value(first.value) is not None


def body_of(node: Definition) -> list[ast.stmt]:
    return node.body[1:] if has_docstring(node) else node.body


def call_in(statement: ast.stmt) -> ast.Call | None:
    """The result is the call that makes up a whole statement, with or without `return` and `await`."""
    value = statement.value if isinstance(statement, ast.Expr | ast.Return) else None
    value = value.value if isinstance(value, ast.Await) else value
    return value if isinstance(value, ast.Call) else None


def argument(call: ast.Call, position: int | None, *names: str) -> ast.expr | None:
    for keyword in call.keywords:
        if keyword.arg in names:
            return keyword.value
    if position is None or position >= len(call.args):
        return None
    is_shifted = any(isinstance(arg, ast.Starred) for arg in call.args[: position + 1])
    return None if is_shifted else call.args[position]


def unpacks_arguments(call: ast.Call) -> bool:
    """It has a `*args` or a `**kwargs`."""
    return any(isinstance(item, ast.Starred) for item in call.args) or any(not item.arg for item in call.keywords)


def first_line(node: ast.stmt) -> int:
    """A definition's `lineno` leaves out its decorators."""
    decorators: list[ast.expr] | None = getattr(node, "decorator_list", None)
    return decorators[0].lineno if decorators else node.lineno


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def position(node: ast.AST) -> tuple[int, int]:
    """This sorts nodes in source order. One that has no position of its own counts as first."""
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def changes_object(node: ast.AST) -> TypeGuard[ast.Attribute | ast.Subscript]:
    """The node is an attribute or an item that is assigned or deleted."""
    return (type(node) is ast.Attribute or type(node) is ast.Subscript) and type(node.ctx) is not ast.Load


def blocks_of(node: ast.stmt) -> list[list[ast.stmt]]:
    """The result holds the blocks of a compound statement."""
    if type(node) is ast.Try or type(node) is ast.TryStar:
        return [*filter(None, [node.body, *(handler.body for handler in node.handlers), node.orelse, node.finalbody])]
    if not (body := getattr(node, "body", None)):
        return [case.body for case in node.cases] if type(node) is ast.Match else []
    return [body, orelse] if (orelse := getattr(node, "orelse", None)) else [body]


def statements(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The result holds every statement of one scope, in source order."""
    pending = list(block)[::-1]  # A long chain of `elif` is too deep for recursion.
    while pending:
        yield (node := pending.pop())
        if type(node) not in _SIMPLE and not isinstance(node, Definition):
            for inner in reversed(blocks_of(node)):
                pending += reversed(inner)


def _children_in_fields(node: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    for name in node._fields:
        child = getattr(node, name, None)
        if type(child) is list:
            if child:
                found += [item for item in child if isinstance(item, ast.AST)]
        elif child is not None and name != "ctx" and isinstance(child, ast.AST):
            found.append(child)
    return found


# These are the commonest nodes. Each gives what `_children_in_fields` would.
_CHILDREN: dict[type, Callable[[Any], list[ast.AST]]] = {
    **dict.fromkeys([ast.Name, ast.Constant], lambda _: []),
    **dict.fromkeys([ast.Attribute, ast.keyword, ast.Expr], lambda node: [node.value]),
    **dict.fromkeys([ast.Tuple, ast.List], lambda node: [*node.elts]),
    ast.Call: lambda node: [node.func, *node.args, *node.keywords],
    ast.Assign: lambda node: [*node.targets, node.value],
    ast.Assert: lambda node: [node.test, node.msg] if node.msg else [node.test],
    ast.Compare: lambda node: [node.left, *node.ops, *node.comparators],
    ast.UnaryOp: lambda node: [node.op, node.operand],
    ast.Subscript: lambda node: [node.value, node.slice],
    ast.BinOp: lambda node: [node.left, node.op, node.right],
    ast.Dict: lambda node: [*filter(None, node.keys), *node.values],
    ast.If: lambda node: [node.test, *node.body, *node.orelse],
    ast.For: lambda node: [node.target, node.iter, *node.body, *node.orelse],
    ast.With: lambda node: [*node.items, *node.body],
    ast.arg: lambda node: [node.annotation] if node.annotation else [],
}


def children(node: ast.AST) -> list[ast.AST]:
    """This is like `ast.iter_child_nodes`, without the load and store markers, and several times as quick."""
    return _CHILDREN.get(type(node), _children_in_fields)(node)


def walk(*roots: ast.AST) -> list[ast.AST]:
    """This is like `ast.walk`, level by level, without the load and store markers."""
    nodes = list(roots)
    for node in nodes:
        if type(node) is ast.Attribute:
            nodes.append(node.value)
        elif (kind := type(node)) is not ast.Name and kind is not ast.Constant:
            nodes += _CHILDREN.get(kind, _children_in_fields)(node)
    return nodes


def structure(node: object) -> str:
    """This is a quicker `ast.dump`. It is equal for nodes that differ only in their layout.

    The ids of changes are made from it, so its text must stay as it is.
    """
    if type(node) is ast.Constant:
        return f"!{node.value!r}"
    if type(node) is ast.Name:
        return node.id
    if type(node) is ast.Attribute:
        return f"Attribute({structure(node.value)},{node.attr!r})"
    if type(node) is list:
        return f"[{','.join([structure(item) for item in node])}]" if node else "[]"
    if type(node) is ast.Call:
        return f"Call({structure(node.func)},{structure(node.args)},{structure(node.keywords)})"
    if type(node) is ast.keyword:
        return f"keyword({repr(node.arg) if node.arg else '-'},{structure(node.value)})"
    if type(node) is ast.Tuple or type(node) is ast.List:
        return f"{type(node).__name__}({structure(node.elts)})"
    if not isinstance(node, ast.AST):
        return "-" if node is None else repr(node)
    fields = [structure(getattr(node, name, None)) for name in node._fields if name != "ctx"]
    return f"{type(node).__name__}({','.join(fields)})"


def walk_scope(*roots: ast.AST) -> list[ast.AST]:
    """This is like `ast.walk`, but the bodies of nested functions and classes are left out."""
    nodes, pending = [], list(roots)
    while pending:
        nodes.append(node := pending.pop())
        if (kind := type(node)) in _CHILDREN:
            pending += _CHILDREN[kind](node)
        else:
            pending += node.decorator_list if isinstance(node, Definition) else _children_in_fields(node)
    return nodes


def names_read(*roots: ast.AST) -> set[str]:
    return {node.id for node in walk(*roots) if type(node) is ast.Name and type(node.ctx) is not ast.Store}


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def names_bound(*roots: ast.AST) -> set[str]:
    """These nodes bind the resulting names in their own scope."""
    names: set[str] = set()
    apart: set[ast.AST] = set()
    for node in walk_scope(*roots):
        if type(node) in _BIND_NOTHING:
            continue
        if type(node) is ast.Name:
            if type(node.ctx) is not ast.Load and node not in apart:
                names.add(node.id)
        elif isinstance(node, ast.comprehension):  # Its variable is its own.
            apart.update(walk(node.target))
        elif isinstance(node, ast.Lambda):
            apart.update(walk(node.args))
        elif node in apart:
            continue
        elif isinstance(node, ast.alias):
            names.add(bound_name(node))
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, _NAMED) and node.name:
            names.add(node.name)
        elif isinstance(node, ast.MatchMapping) and node.rest:
            names.add(node.rest)
    return names


def free_names(node: ast.AST) -> set[str]:
    """The node reads these names from the scopes around it."""
    names, pending = set(), [node]
    for part in pending:
        if type(part) is ast.Name:
            names.add(part.id)
        elif type(part) not in _CHILDREN and isinstance(part, _SCOPES):
            names |= _free_in_scope(part)
        else:
            pending += children(part)
    return names


def _free_in_scope(node: ast.AST) -> set[str]:
    body = getattr(node, "body", None)
    inner = children(node) if body is None else body if isinstance(body, list) else [body]
    names = {name for child in children(node) if child not in inner for name in free_names(child)}
    read = {name for child in inner for name in free_names(child)}
    if isinstance(node, ast.ClassDef):  # Its methods do not see what its body binds.
        own = names_bound(*inner) - names_read(*(part for part in inner if isinstance(part, Definition)))
        return names | (read - own) | _read_before_bound(node)
    if isinstance(node, FunctionNode | ast.Lambda):
        shared = {name for part in walk_scope(*inner) if isinstance(part, ast.Global) for name in part.names}
        return names | (read - (names_bound(*inner) - shared) - {item.arg for item in parameters(node.args)})
    generators = getattr(node, "generators", [])
    own = {name for item in generators for name in names_bound(item.target)}
    return names | (read - own) | (free_names(generators[0].iter) if generators else set())


def _read_before_bound(cls: ast.ClassDef) -> set[str]:
    """A class body looks outside for a name that it has not bound yet, as in `model = model`."""
    read, bound = set[str](), set[str]()
    for statement in cls.body:
        if isinstance(statement, ast.AugAssign):
            read |= free_names(statement) - bound
        elif not isinstance(statement, Definition):
            read |= (free_names(statement) & names_read(statement)) - bound
        bound |= names_bound(statement)
    return read


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    listed = [*positional_parameters(arguments), arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [parameter for parameter in listed if parameter]


def positional_parameters(arguments: ast.arguments) -> list[ast.arg]:
    return [*arguments.posonlyargs, *arguments.args]


def depth(root: ast.AST) -> int:
    level, count = [root], 0
    while level:
        level, count = [child for node in level for child in ast.iter_child_nodes(node)], count + 1
    return count


def name_pattern(node: ast.expr) -> str:
    """The result is a regular expression for the strings that the expression can give."""
    if (text := string_value(node)) is not None:
        return ".*".join(map(re.escape, _PLACEHOLDER.split(text)))
    if isinstance(node, ast.JoinedStr):
        return "".join(map(name_pattern, node.values))
    if isinstance(node, ast.BinOp):
        return name_pattern(node.left) + (name_pattern(node.right) if isinstance(node.op, ast.Add) else "")
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "format":
        return name_pattern(node.func.value)
    return ".*"


def is_message(node: ast.AST) -> bool:
    """The node raises, prints or logs, so the text in it is only for a person to read."""
    return isinstance(node, ast.Raise) or (isinstance(node, ast.Call) and last_name(node.func) in _SHOWS_TEXT)
