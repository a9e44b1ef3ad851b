"""A later test or class of the same name hides an earlier one."""

import ast
from collections.abc import Iterator

from codemods.api import Definition, File, Finding
from codemods.transforms.dead_tests.differences import names_apart
from codemods.transforms.dead_tests.names import FunctionNode, decorator_names, is_free, renamed

Node = FunctionNode | ast.ClassDef
# These make a test of their own from the function, under another name, or take several functions of one name.
_KEEPS_BOTH = ("overload", "expand", "register", "setter", "dispatch")


def hidden_definitions(file: File, scope: ast.Module | ast.ClassDef) -> Iterator[Finding]:
    """Definitions under `if` or `try` are alternatives, and are not looked at."""
    by_name: dict[str, list[Node]] = {}
    for node in scope.body:
        if isinstance(node, Node):
            by_name.setdefault(node.name, []).append(node)
    for *earlier, last in by_name.values():
        for node in earlier:
            hidden, winner = file.definition(node), file.definition(last)
            if not hidden or not winner or not winner.test_ids or not _is_lost(hidden, node, last):
                continue
            if _shape(node) == _shape(last):
                yield _removed(file, node, last)
            elif not isinstance(node, ast.ClassDef):
                yield _renamed(hidden, node, last, "hidden-test")
            elif _has_tests(hidden) and not _can_be_merged(hidden, winner):
                yield _renamed(hidden, node, last, "hidden-class")


def _is_lost(hidden: Definition, node: Node, last: Node) -> bool:
    if isinstance(node, ast.ClassDef) != isinstance(last, ast.ClassDef) or hidden.subclasses:
        return False
    if any(name.endswith(_KEEPS_BOTH) for name in decorator_names(node)):
        return False
    end = last.body[0].lineno
    return not any(use.file is hidden.file and node.lineno < use.node.lineno < end for use in hidden.uses())


def _shape(node: ast.AST) -> list[object]:
    """The result is equal for nodes that differ only in layout and comments."""
    return [
        (
            type(item).__name__,
            name,
            len(value) if isinstance(value, list) else isinstance(value, ast.AST) or repr(value),
        )
        for item in ast.walk(node)
        for name, value in [("", None), *ast.iter_fields(item)]
    ]


def _removed(file: File, node: Node, last: Node) -> Finding:
    kept = {comment.text for comment in file.comments(last)}
    edits = [file.remove(comment) for comment in file.comments(node) if comment.text in kept]
    title = f"Remove the first {node.name}, which the one at line {last.lineno} repeats and hides"
    return file.change(node, title, *edits, file.remove(node), kind="hidden-copy")


def _renamed(hidden: Definition, node: Node, last: Node, kind: str) -> Finding:
    if name := next((name for name in names_apart(node, last) if is_free(hidden, name)), None):
        return renamed(hidden, name, f"since the one at line {last.lineno} hides it", kind)
    text = f"{node.name} is defined again at line {last.lineno}, so this one never runs. Give it another name."
    return hidden.file.decline(node, "no-good-name", text, suspect=True)


def _members(cls: Definition) -> dict[str, list[object]]:
    members = {}
    for node in getattr(cls.node, "body", ()):
        for target in getattr(node, "targets", None) or [getattr(node, "target", node)]:
            if name := getattr(target, "name", "") or getattr(target, "id", ""):
                members[name] = _shape(node)
    return members


def _has_tests(cls: Definition) -> bool:
    return any(cls.file.suite.is_test_name(name, cls) for owner in (cls, *cls.bases) for name in _members(owner))


def _can_be_merged(hidden: Definition, winner: Definition) -> bool:
    """`merge-classes` takes two classes with one header, if the hidden one adds tests and changes nothing."""
    headers = [
        [_shape(part) for field in ("bases", "keywords", "decorator_list") for part in getattr(cls.node, field)]
        for cls in (hidden, winner)
    ]
    ours, theirs = _members(hidden), _members(winner)
    if (
        hidden.owner
        or headers[0] != headers[1]
        or not any(hidden.file.suite.is_test_name(name, hidden) for name in ours)
    ):
        return False
    felt = [
        name for name in ours if winner.member(name) or name.lower().startswith(("setup", "teardown", "async", "__"))
    ]
    return all(ours[name] == theirs.get(name) for name in felt)
