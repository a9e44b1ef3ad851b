"""This writes the skip: as a decorator where that does the same, and else in place."""

import ast

from codemods.edits.draft import Draft, FileDraft
from codemods.index import skips, syntax
from codemods.index.flow import Condition
from codemods.index.module import Function
from codemods.operations.early_exits import Chains
from codemods.operations.skip_test.decorator import allows_decorator, may_be_string, own_decorator
from codemods.operations.skip_test.exits import Exit, Kind, Reason
from codemods.operations.skip_test.import_or_skip import sole_import


def rewrite(exit: Exit, chains: Chains, reason: Reason, draft: Draft) -> None:
    file = draft.file(exit.function.module)
    if exit.kind is Kind.UNRAISED_SKIP:
        _raise_it(file, exit, chains, reason)
    elif exit.attempt and _only_pytest_runs(file, chains) and (alias := sole_import(draft.project, exit, reason)):
        _import_or_skip(file, exit.function, exit.attempt, alias)
    elif allows_decorator(draft.project, exit, chains, reason):
        file.decorate(exit.function, _decorator(file, exit, chains, reason))
        _remove_exit(file, exit, reason)
    else:
        _skip_in_place(file, exit, chains, reason)


def _only_pytest_runs(file: FileDraft, chains: Chains) -> bool:
    return all(not test.under_unittest for test in chains.tests) and file.project.suite.has_pytest(file.module)


def _import_or_skip(file: FileDraft, function: Function, attempt: ast.Try, alias: ast.alias) -> None:
    name, line = syntax.bound_name(alias), attempt.lineno
    call = f"{file.name(function, line, 'pytest.importorskip')}({file.string(alias.name, file.room(line))})"
    is_used = any(node.id == name for node in function.name_nodes) or "locals" in function.globals
    file.replace(attempt, f"{name} = {call}" if is_used else call)


def _skip_statement(file: FileDraft, exit: Exit, chains: Chains, argument: str) -> str:
    function, hierarchy = exit.function, file.project.hierarchy
    has_self = (
        function.receiver and function.receiver not in function.assigned and not function.is_decorated("classmethod")
    )
    if has_self and function.owner and not skips.overrides_skip_test(file.project, function):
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
    elif not exit.function.body:  # It has only a docstring.
        end = file.source.end(node)
        piece = file.new_code(skip, node.lineno)
        is_one_liner = node.lineno == exit.function.node.lineno
        file.append_code(end, "; " if is_one_liner else piece.newline + piece.indent, piece)
    else:
        if reason.statement:
            file.remove(reason.statement, block)
        file.replace(exit.function.body[0] if exit.is_empty else node, skip)


def _decorator(file: FileDraft, exit: Exit, chains: Chains, reason: Reason) -> str:
    function, guard = exit.function, exit.leading_guard
    line, is_pytest = function.node.lineno, _only_pytest_runs(file, chains)
    if guard and reason.is_derived and (own := own_decorator(file.project, exit, allows_marks=is_pytest)):
        name, needed = own
        if needed:
            file.imports.append(needed)
        return name
    keyword = "reason=" if is_pytest else ""
    words = keyword + file.string(reason.words, file.room(line, 1) - len(keyword) - 1)
    if not guard:
        name, arguments = "pytest.mark.skip" if is_pytest else "unittest.skip", words
    elif is_pytest:
        name, condition = "pytest.mark.skipif", file.condition(exit.conditions)
        is_string = exit.conditions[0].holds and may_be_string(file.project, function, guard.test)
        is_string |= not exit.conditions[0].holds and any(isinstance(n, ast.Not) for n in syntax.walk(guard.test))
        arguments = f"bool({condition}), {words}" if is_string else f"{condition}, {words}"
    else:
        test, holds = guard.test, exit.conditions[0].holds
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, holds = test.operand, not holds
        name = "unittest.skipIf" if holds else "unittest.skipUnless"
        arguments = f"{file.condition([Condition(test, True)])}, {words}"
    return f"{file.name(function.outer, line, name)}({arguments})"


def _remove_exit(file: FileDraft, exit: Exit, reason: Reason) -> None:
    function, node, guard = exit.function, exit.place.statement, exit.leading_guard
    if guard is node:
        file.unwrap(file.source.start(node), guard.body, None)
    elif guard:
        file.remove(guard, function.node.body)
    else:
        returns = filter(syntax.is_bare_return, function.body if exit.is_empty else [node])
        for statement in filter(None, (reason.statement, *returns)):
            file.remove(statement, function.node.body)


def _raise_it(file: FileDraft, exit: Exit, chains: Chains, reason: Reason) -> None:
    node, place = exit.place.statement, exit.place
    value = skips.unraised_skip(file.project, exit.function, node)
    assert value
    message = syntax.argument(value, 0, "reason") if isinstance(value, ast.Call) else None
    if skips.builds_skip_decorator(file.project, exit.function, node):
        argument = file.code(message) if message else file.string(reason.words, file.room(node.lineno, 1))
        file.replace(node, _skip_statement(file, exit, chains, argument))
    elif isinstance(node, ast.Return):
        file.replace_text(file.source.start(node), file.source.start(node) + len("return"), "raise")
    else:
        file.replace(node, f"raise {file.code(value)}")
    for following in place.block[place.index + 1 : place.index + 2]:
        if syntax.is_bare_return(following):
            file.remove(following, place.block)
