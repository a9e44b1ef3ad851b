"""A test stands inside another function by a wrong indent, and nothing calls it."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from codemods.api import Definition, File, Finding
from codemods.transforms.dead_tests.names import FunctionNode, is_decorated_as_test, is_free


def nested_tests(file: File) -> Iterator[Finding]:
    functions: list[FunctionNode] = [*file.nodes(ast.FunctionDef), *file.nodes(ast.AsyncFunctionDef)]
    neighbours = pairwise(sorted(functions, key=lambda node: node.lineno))
    for outer in (node for node, following in neighbours if following.lineno <= (node.end_lineno or 0)):
        inner = [node for node in outer.body if isinstance(node, FunctionNode)]
        host = file.definition(outer) if inner else None
        if not host or not (host.is_test or (host.owner and host.owner.test_ids)):
            continue
        lost = [node for node in inner if _is_lost_test(host, node)]
        if not lost:
            continue
        if obstacle := _obstacle(host, outer, lost):
            text = f"{lost[0].name} is defined inside {outer.name}, and so never runs. {obstacle}"
            yield file.decline(lost[0], "cannot-move", text, suspect=True)
            continue
        prefixes = dict.fromkeys(test.rpartition("::")[0] for test in (host.owner or host).test_ids)
        revived = [f"{prefix}::{node.name}" for prefix in prefixes for node in lost]
        title = f"Move {', '.join(node.name for node in lost)} out of {outer.name}, where it never runs"
        yield file.change(lost[0], title, file.move_out(lost[0]), kind="nested-test", revived=revived)


def _is_lost_test(host: Definition, node: FunctionNode) -> bool:
    if not host.file.suite.is_test_name(node.name, host.owner) or not is_decorated_as_test(node):
        return False
    if not _read_by(host.node).isdisjoint([node.name, "locals", "vars", "eval", "exec"]):
        return False
    if any(isinstance(item, ast.Constant) and item.value == node.name for item in ast.walk(host.node)):
        return False
    return _takes_self(node) or any(_is_check(item) for item in ast.walk(node))


def _is_check(node: ast.AST) -> bool:
    name = getattr(node, "attr", "") or getattr(node, "id", "")
    return isinstance(node, ast.Assert) or name.startswith("assert") or name == "raises"


def _takes_self(node: FunctionNode) -> bool:
    return [item.arg for item in node.args.args[:1]] == ["self"]


def _obstacle(host: Definition, outer: FunctionNode, lost: list[FunctionNode]) -> str:
    staying = outer.body[: -len(lost)]
    if outer.body[-len(lost) :] != lost or not staying:
        return "Other code stands below it." if staying else f"{outer.name} holds nothing else."
    own = _bound_by(outer.args, *staying)
    for node in lost:
        if _takes_self(node) != bool(host.owner):
            return "Its parameters do not fit one level further out."
        if shared := (_read_by(node) - _bound_by(node)) & own:
            return f"It reads {min(shared)}, a local of {outer.name}."
        if not is_free(host, node.name) or sum(other.name == node.name for other in lost) > 1:
            return "Its name is taken one level further out."
        parameters = {item.arg for item in node.args.args} - {"self"}
        if not node.decorator_list and not parameters <= host.visible_fixtures:
            return "It takes parameters that are no fixtures."
    return ""


def _read_by(root: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(root) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _bound_by(*roots: ast.AST) -> set[str]:
    names = set()
    for node in (node for root in roots for node in ast.walk(root)):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
    return names
