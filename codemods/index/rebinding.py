"""These facts find the modules and classes whose attributes are replaced without being named."""

import ast
import re
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.mentions import Mention, mentions
from codemods.index.module import Class, Function, Module, Scope
from codemods.index.project import Project

# A patch that spells out its target is found by that name, and one on `self` changes no module.
_NAMES_ITS_TARGET = re.compile(r"""(\.object)?\(\s*(self\s*,|([\w.]+\s*,\s*)?["'][\w.]+["']\s*[,)])|\.dict\(|[,\r\n]""")
_PATCHERS = ("setattr", "delattr", "patch", "swap_attr", "reload")


def wholesale_patch(project: Project, scope: Scope, holder: ast.expr) -> Mention | None:
    """The result is a place that reloads this module, or sets its attributes under computed names."""
    symbol, patches = project.names.resolve(scope, holder), _wholesale_patches(project)
    own_name = symbol.path.removesuffix(".py").removesuffix("/__init__") if isinstance(symbol, Module) else ""
    last_word = re.split(r"[./]", own_name or getattr(symbol, "name", ""))[-1]
    return (patches.get(symbol) or patches.get(last_word)) if symbol else None


def is_set_through_class(cls: Class, name: str) -> bool:
    """A method of the class assigns to `cls.name` or `type(self).name`."""
    return any(
        isinstance(node := mention.node, ast.Attribute)
        and not isinstance(node.ctx, ast.Load)
        and syntax.dotted(node.value) != "self"
        and getattr(mention.scope, "owner", None) is cls
        for mention in mentions(cls.module, name)
    )


@remembered
def _wholesale_patches(project: Project) -> dict[object, Mention]:
    """A key is what is patched, or the last word of its name where a string names it."""
    found: dict[object, Mention] = {}
    for word in _PATCHERS:
        for module in project.files.with_word(word):
            for mention in mentions(module, word, _may_compute_its_target):
                if target := _patched_by(mention):
                    found.update(dict.fromkeys(_meanings(project, mention.scope, target), mention))
    return found


def _may_compute_its_target(module: Module, start: int, end: int) -> bool:
    return not _NAMES_ITS_TARGET.match(module.source.text, end)


def _patched_by(mention: Mention) -> ast.expr | None:
    call = next((parent for parent in mention.parents[:2] if isinstance(parent, ast.Call)), None)
    if not call or not call.args or mention.node not in (call.func, getattr(call.func, "value", None)):
        return None
    if syntax.last_name(call.func) == "multiple":
        return call.args[0] if any(keyword.arg is None for keyword in call.keywords) else None
    return None if any(map(syntax.string_value, call.args[:2])) else call.args[0]


def _meanings(project: Project, scope: Scope, target: ast.expr) -> Iterator[object]:
    sources: list[ast.AST] = [target]
    if isinstance(scope, Function) and isinstance(target, ast.Name) and target.id in scope.assigned:
        for node in syntax.statements(scope.body):
            if isinstance(node, ast.For) and target.id in syntax.names_bound(node.target):
                sources += getattr(node.iter, "elts", [])
            elif isinstance(node, ast.Assign) and target.id in syntax.names_bound(node):
                sources.append(node.value)
    for source in sources:
        if symbol := project.names.resolve(scope, source):
            yield symbol
        for text in filter(None, map(syntax.string_value, syntax.walk(source))):
            yield from re.findall(r"\w+", text)[-2:]
