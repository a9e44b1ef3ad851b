"""Write the skip: as a decorator where that is the same, else in place."""

import ast

from codemods.edits.draft import Draft, FileDraft
from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.flow import Condition
from codemods.operations.early_exits import Chains, overrides_skip_test
from codemods.transforms.explicit_skips import import_time
from codemods.transforms.explicit_skips.exits import Exit, Kind, is_decorator, unraised_skip
from codemods.transforms.explicit_skips.reasons import Reason, reason_for


def rewrite(exit: Exit, chains: Chains, draft: Draft) -> None:
    file = draft.file(exit.function.module)
    if exit.kind is Kind.UNRAISED_SKIP:
        _raise_it(file, exit, chains)
        return
    reason = reason_for(exit)
    file.absorb(reason.comments)
    if not reason.expression and import_time.allows_decorator(draft.project, exit, chains):
        _decorate(file, exit, chains, reason)
    else:
        _skip_in_place(file, exit, chains, reason)


def _only_pytest_runs(file: FileDraft, chains: Chains) -> bool:
    return all(not test.under_unittest for test in chains.tests) and file.project.suite.has_pytest(file.module)


def _skip_statement(file: FileDraft, exit: Exit, chains: Chains, argument: str) -> str:
    function, hierarchy = exit.function, file.project.hierarchy
    has_self = (
        function.receiver and function.receiver not in function.assigned and not function.is_decorated("classmethod")
    )
    if has_self and function.owner and not overrides_skip_test(file.project, function):
        runners = file.project.suite.runners_of(function.owner)
        if hierarchy.is_test_case(function.owner) or (runners and all(map(hierarchy.is_test_case, runners))):
            return f"{function.receiver}.skipTest({argument})"
    line = exit.place.statement.lineno
    if _only_pytest_runs(file, chains):
        return f"{file.name(function, line, 'pytest.skip')}({argument})"
    return f"raise {file.name(function, line, 'unittest.SkipTest')}({argument})"


def _skip_in_place(file: FileDraft, exit: Exit, chains: Chains, reason: Reason) -> None:
    node, block = exit.place.statement, exit.place.block
    width = file.room(node.lineno, 2 if isinstance(node, ast.If) else 1)
    argument = file.code(reason.expression) if reason.expression else file.string(reason.words, width)
    skip = _skip_statement(file, exit, chains, argument)
    if isinstance(node, ast.If):
        guard = f"if ({file.condition(exit.conditions)}\n):\n    {skip}"
        file.unwrap(file.source.start(node), node.body, guard)
    elif not exit.function.body:  # only a docstring
        end = file.source.end(node)
        piece = file.new_code(skip, node.lineno)
        is_one_liner = node.lineno == exit.function.node.lineno
        file.append_code(end, "; " if is_one_liner else piece.newline + piece.indent, piece)
    else:
        if reason.statement:
            file.remove(reason.statement, block)
        file.replace(exit.function.body[0] if exit.is_empty else node, skip)


def _decorate(file: FileDraft, exit: Exit, chains: Chains, reason: Reason) -> None:
    function, node = exit.function, exit.place.statement
    line, is_pytest = function.node.lineno, _only_pytest_runs(file, chains)
    keyword = "reason=" if is_pytest else ""
    words = keyword + file.string(reason.words, file.room(line, 1) - len(keyword) - 1)
    guard = import_time.leading_guard(exit)
    if not guard:
        name, arguments = "pytest.mark.skip" if is_pytest else "unittest.skip", words
    elif is_pytest:
        name, condition = "pytest.mark.skipif", file.condition(exit.conditions)
        is_string = exit.conditions[0].holds and import_time.may_be_string(file.project, function, guard.test)
        is_string |= not exit.conditions[0].holds and any(isinstance(n, ast.Not) for n in syntax.walk(guard.test))
        arguments = f"bool({condition}), {words}" if is_string else f"{condition}, {words}"
    else:
        test, holds = guard.test, exit.conditions[0].holds
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, holds = test.operand, not holds
        name = "unittest.skipIf" if holds else "unittest.skipUnless"
        arguments = f"{file.condition([Condition(test, True)])}, {words}"
    if guard:
        file.absorb(
            [c for c in file.source.comments_in(guard.lineno, syntax.last_line(guard.test) - 1) if c.text in arguments]
        )
    file.decorate(function, f"{file.name(function.outer, line, name)}({arguments})")
    if guard is node:
        file.unwrap(file.source.start(node), guard.body, None)
    elif guard:
        lines = file.source.comments_in(guard.lineno, syntax.last_line(guard))
        file.absorb([comment for comment in lines if PRAGMA.match(comment.words)])  # about code that goes
        file.remove(guard, function.node.body)
    else:
        for statement in (
            reason.statement,
            *filter(syntax.is_bare_return, function.body if exit.is_empty else [node]),
        ):
            if statement:
                file.remove(statement, function.node.body)


def _raise_it(file: FileDraft, exit: Exit, chains: Chains) -> None:
    node, place = exit.place.statement, exit.place
    value = unraised_skip(file.project, exit.function, node)
    assert value
    message = syntax.argument(value, 0, "reason") if isinstance(value, ast.Call) else None
    if is_decorator(file.project, exit):
        argument = file.code(message) if message else file.string(reason_for(exit).words, file.room(node.lineno, 1))
        file.replace(node, _skip_statement(file, exit, chains, argument))
    elif isinstance(node, ast.Return):
        file.replace_text(file.source.start(node), file.source.start(node) + len("return"), "raise")
    else:
        file.replace(node, f"raise {file.code(value)}")
    for following in place.block[place.index + 1 : place.index + 2]:
        if syntax.is_bare_return(following):
            file.remove(following, place.block)
