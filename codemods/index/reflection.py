"""These functions find code that asks where tests are defined, and so can tell when one has moved."""

import ast

from codemods.index import syntax
from codemods.index.files import stem_of
from codemods.index.memo import remembered
from codemods.index.mentions import mentions
from codemods.index.module import Function, Module
from codemods.index.project import Project

PLACE_OF_DEFINITION = frozenset(["__qualname__", "__module__", "__code__", "__globals__"])
_LOOK_INTO_A_FUNCTION = ("setattr", "getmodule", "getfile", "getsource", "getsourcefile", "getsourcelines")


def dict_holder(node: ast.AST) -> ast.expr | None:
    """The result is the `x` of `x.__dict__` or `vars(x)`."""
    if isinstance(node, ast.Attribute) and node.attr == "__dict__":
        return node.value
    return node.args[0] if isinstance(node, ast.Call) and syntax.dotted(node.func) == "vars" and node.args else None


@remembered
def runner_handles_definitions(project: Project) -> str | None:
    """A hook or fixture may ask where a test function is defined, mark it, or list what a test class defines."""
    for handle in ("function", "obj", "cls"):
        for mention in project.uses.mentions(handle):
            scope, node = mention.scope, mention.node
            if not (isinstance(scope, Function) and isinstance(node, ast.Attribute) and _is_for_runner(scope, node)):
                continue
            parent = mention.parents[0]
            held = {syntax.structure(item) for item in (node, *getattr(parent, "targets", ()))}
            for part in scope.nodes:
                if handle == "cls":
                    subject = dict_holder(part)
                elif isinstance(part, ast.Attribute):
                    is_telling = part.attr in PLACE_OF_DEFINITION or not isinstance(part.ctx, ast.Load)
                    subject = part.value if is_telling else None
                else:
                    is_telling = isinstance(part, ast.Call) and syntax.last_name(part.func) in _LOOK_INTO_A_FUNCTION
                    subject = next(iter(getattr(part, "args", ())), None) if is_telling else None
                if subject and syntax.structure(subject) in held:
                    return mention.where
    return None


@remembered
def runner_reads_locations(project: Project) -> str | None:
    """`item.location` and `item.reportinfo()` name the file in which a test is written."""
    for mention in (*project.uses.mentions("location"), *project.uses.mentions("reportinfo")):
        scope, node = mention.scope, mention.node
        if isinstance(scope, Function) and isinstance(node, ast.Attribute) and _is_for_runner(scope, node):
            return mention.where
    return None


def _is_for_runner(function: Function, node: ast.Attribute) -> bool:
    path = (syntax.dotted(node) or "").split(".")
    is_in_hook = function.name.startswith("pytest_") or stem_of(function.module.path) == "conftest"
    is_of_request = path[0] == "request" and path[1:-1] in ([], ["node"]) and "request" in function.parameters
    return is_of_request or (is_in_hook and path[0] != function.receiver)


@remembered
def lists_its_globals(module: Module) -> str | None:
    """Code that goes through a module's names gets every class in it."""
    for mention in (*mentions(module, "globals"), *mentions(module, "modules")):
        match mention.parents:
            case (ast.Call(), ast.Attribute(attr="items" | "values" | "copy"), *_):
                return mention.where
            case (ast.Subscript(), ast.Call(func=ast.Attribute(attr="loadTestsFromModule" | "findTestCases")), *_):
                continue  # unittest's loader finds inherited tests, and passes over a class that is no `TestCase`.
            case (ast.Subscript(slice=ast.Name(id="__name__")), ast.Call() | ast.Attribute(attr="__dict__"), *_):
                return mention.where
    return None
