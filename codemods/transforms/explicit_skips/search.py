"""This finds the places where a function leaves with work undone."""

import ast
from collections.abc import Iterator

from codemods.index import flow, skips, syntax
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.skip_test.exits import Exit, Kind, end_of, exit_at


def exits_of(project: Project, function: Function) -> Iterator[Exit]:
    if skips.is_empty(function):
        places = [end_of(function)]
    elif skips.may_leave_early(function):
        places = list(flow.places(function.node.body))
    else:
        places = [end_of(function)] if skips.wrapping_if(function) else []
    for place in places:
        if (exit := exit_at(project, function, place)) and _leaves_work_undone(project, exit):
            yield exit


def _leaves_work_undone(project: Project, exit: Exit) -> bool:
    function, place = exit.function, exit.place
    if exit.is_empty or exit.kind is Kind.UNRAISED_SKIP:
        return True
    if exit.kind is Kind.WRAPPED_BODY:
        is_idle = all(syntax.is_filler(n) or syntax.is_bare_return(n) or skips.message_in(n) for n in exit.skipped)
        return not is_idle and not _is_skip(project, function, exit.skipped[-1])
    earlier = place.block[: place.index]
    if any(isinstance(node, ast.Return | ast.Raise) or _is_skip(project, function, node) for node in earlier):
        return False
    rest = [*exit.skipped, *(node for outer in place.outward() for node in outer.other_branch)]
    return any(syntax.call_in(node) or not (syntax.is_filler(node) or isinstance(node, ast.Return)) for node in rest)


def _is_skip(project: Project, function: Function, node: ast.stmt) -> bool:
    return bool(skips.skip_call(project, function, node) or skips.unraised_skip(project, function, node))
