"""Some strings are code, which is evaluated later among a module's globals. This module finds their names."""

import ast
import re
from collections.abc import Collection, Iterator

from codemods.index import syntax
from codemods.index.marks import pytestmark_of
from codemods.index.memo import by_text, remembered
from codemods.index.module import Class, Function, Module, Scope, Variable
from codemods.index.project import Project
from codemods.workspace.source import SourceFile

_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_EVALUATORS = frozenset({"eval", "exec", "globals"})


def names_in_strings(source: SourceFile, names: Collection[str]) -> set[str]:
    """The result holds those of the names that a string in the file may read as code."""
    if not any(name in source.text for name in names):
        return set()
    return _read_by_strings(syntax.walk(source.parse())).intersection(names)


@by_text
def names_in_strings_of(function: Function) -> frozenset[str]:
    """The doctests in its docstring are left out, since they run apart from it."""
    return frozenset(_read_by_strings(syntax.walk(*function.body))) - function.locals


def _read_by_strings(nodes: list[ast.AST]) -> set[str]:
    """Doctests, conditions of marks and types are code. So are a formula `y ~ f(x)` and a query `x > @limit`."""
    evaluates = not _EVALUATORS.isdisjoint([node.id for node in nodes if type(node) is ast.Name])
    texts = {node: node.value for node in nodes if type(node) is ast.Constant and type(node.value) is str}
    code = [text if evaluates else doctest_code(text) for text in texts.values()]
    for node in nodes:
        if type(node) is ast.Call and (node.keywords or not texts.keys().isdisjoint(node.args)):
            code += _code_in(node)
    return set(_NAME.findall(" ".join(code)))


def _code_in(call: ast.Call) -> Iterator[str]:
    name = syntax.last_name(call.func)
    yield from _conditions(call)
    for text in filter(None, map(syntax.string_value, [*call.args, *(item.value for item in call.keywords)])):
        if name in ("cast", "TypeVar", "evaluate") or re.search(r"\S ?~ ?\w", text):
            yield text
        elif name in ("query", "eval"):
            yield from re.findall(r"@(\w+)", text)


def _conditions(call: ast.Call) -> Iterator[str]:
    if (syntax.dotted(call.func) or "").endswith(("skipif", "mark.xfail")):
        yield from filter(None, map(syntax.string_value, [*call.args, syntax.argument(call, None, "condition")]))


def doctest_code(text: str) -> str:
    if ">>>" not in text:
        return ""
    import doctest  # It is slow to import.

    try:
        return "".join(example.source for example in doctest.DocTestParser().get_examples(text))
    except ValueError:
        return text


@remembered
def names_in_conditions(project: Project, function: Function) -> frozenset[str]:
    """pytest evaluates `skipif("NAME")` among the globals of the test function, wherever the mark stands."""
    own = _conditions_in(project, function.outer, tuple(function.node.decorator_list))
    return own | _conditions_around(project, function.owner or function.module)


@remembered
def _conditions_around(project: Project, holder: Class | Module) -> frozenset[str]:
    if isinstance(holder, Module):
        return _conditions_on(project, holder)
    classes = project.hierarchy.family_where(holder, _conditions_over, project)
    return frozenset[str]().union(*(_conditions_over(project, cls) for cls in [holder, *classes]))


def _conditions_over(project: Project, cls: Class) -> frozenset[str]:
    return _conditions_on(project, cls) | _conditions_on(project, cls.module)


@remembered
def _conditions_on(project: Project, holder: Class | Module) -> frozenset[str]:
    marks = pytestmark_of(project.names, holder)
    found = frozenset[str]().union(*(_conditions_in(project, scope, (mark,)) for scope, mark in marks))
    if isinstance(holder, Class):
        found |= _conditions_in(project, holder.outer, tuple(holder.node.decorator_list))
    return found


def _conditions_in(project: Project, scope: Scope, marks: tuple[ast.AST, ...]) -> frozenset[str]:
    if not marks:
        return frozenset()
    nodes = syntax.walk(*marks)
    listed = [item for node in nodes if isinstance(node, ast.List) for item in syntax.children(node)]
    for node in [*marks, *listed]:
        if isinstance(symbol := project.names.resolve(scope, node), Variable) and symbol.value:
            nodes += syntax.walk(symbol.value)
    texts = (text for node in nodes if isinstance(node, ast.Call) for text in _conditions(node))
    return frozenset(name for text in texts for name in _NAME.findall(text))
