"""This operation merges a class into the later one of its name that hides it, so that its tests run again."""

import ast
from collections.abc import Iterator
from functools import partial

from codemods.edits import classes, excerpts, positions
from codemods.edits.draft import Draft
from codemods.index import known, syntax
from codemods.index.module import Class
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt, Operation, checked, paths_of


def merge_hidden_class(project: Project, old: Class, new: Class) -> Operation:
    suite = project.suite
    names = [method.name for method in old.functions if suite.is_test_name(method.name, old)]
    # Each class that runs the tests of the later class is here once, with any one of its tests.
    runners = {test.id_with_name(""): test for cls in suite.runners_of(new) for test in suite.tests_of(cls)}
    revived = tuple(
        test.id_with_name(name)
        for test in runners.values()
        for name in names
        if test.cls and not project.hierarchy.find(test.cls, name)
    )
    return Operation(partial(_merge, old, new), paths_of([new]), checked(_concerns(project, old, new)), revived=revived)


def _members(cls: Class) -> dict[str, str]:
    return {
        name: "".join(syntax.structure(binding.statement) for binding in bindings)
        for name, bindings in cls.bindings.items()
    }


def _concerns(project: Project, old: Class, new: Class) -> Iterator[Concern]:
    body = old.module.node.body
    between = body[body.index(old.node) + 1 : body.index(new.node) + 1]
    if any(
        syntax.last_name(node) == old.name
        for node in syntax.walk_scope(*between, *(b for n in between for b in getattr(n, "bases", ())))
    ):
        yield Decline("still-used", f"Code between the two classes named {old.name} uses the first.")
    headers = [
        [*map(syntax.structure, (*cls.node.bases, *cls.node.keywords, *cls.node.decorator_list))] for cls in (old, new)
    ]
    if headers[0] != headers[1] or not classes.has_block(old) or not classes.has_block(new):
        yield Decline(
            "conflicting-members", f"The two classes named {old.name} have other bases or decorators; rename one."
        )
    ours, theirs = _members(old), _members(new)
    for name, code in ours.items():
        # A member that only the hidden class has must not change what the running tests do.
        is_felt = name in known.CLASS_HOOKS or project.hierarchy.find(new, name) or name.startswith("__")
        if theirs.get(name, None if is_felt else code) != code:
            yield Decline("conflicting-members", f"The two classes named {old.name} differ in {name}; rename one.")
    yield Doubt("These tests have not run for some time, and may fail; see that they are still wanted.")


def _merge(old: Class, new: Class, draft: Draft) -> None:
    file = draft.file(old.module)
    source, indent = file.source, classes.member_indent(new)
    moving = [
        node
        for node in syntax.body_of(old.node)
        if not syntax.is_filler(node) and not syntax.names_bound(node) & new.bindings.keys()
    ]
    ranges = dict.fromkeys((positions.top_line(source, node), positions.bottom_line(source, node)) for node in moving)
    texts = [
        excerpts.reindent(excerpts.excerpt(source, *lines), classes.member_indent(old), indent) for lines in ranges
    ]
    known_words = {comment.words for comment in positions.comments_of(source, new.node)}
    left = [c.words for c in positions.comments_of(source, old.node) if not any(a <= c.line <= b for a, b in ranges)]
    docstring = ast.get_docstring(old.node) if ast.get_docstring(old.node) != ast.get_docstring(new.node) else ""
    words = [
        line
        for line in dict.fromkeys([*(docstring or "").splitlines(), *left])
        if line.strip() and line not in known_words
    ]
    notes = "".join(
        indent + row for line in words for row in file.comment(line, new.node.body[0].lineno).splitlines(True)
    )
    classes.remove_definition(file, old)
    first = next((node for node in new.node.body if isinstance(node, syntax.Definition)), None)
    if first and (texts or notes):
        classes.insert_lines(file, positions.top_line(source, first), notes + "".join(f"{text}\n" for text in texts))
    elif texts or notes:
        classes.add_methods(file, new, [notes + "\n".join(texts)])
