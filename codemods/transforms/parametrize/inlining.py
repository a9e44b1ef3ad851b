"""Where each copy is one call of a helper that nothing else uses, the helper becomes the test."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codemods.clones.template import is_literal, is_mutable
from codemods.edits.excerpts import has_own_lines
from codemods.index import syntax
from codemods.index.definitions import defaults_of, is_plainly_bound
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.transforms.parametrize.columns import Column, fixture_names, helper_called


@dataclass(frozen=True)
class Inlined:
    helper: Function
    columns: list[Column]  # under the names of the helper's parameters
    assignments: list[str]  # for those that get the same value from every copy


def only_call(test: Function) -> ast.Call | None:
    return syntax.call_in(test.body[0]) if len(test.body) == 1 else None


def inline(project: Project, copies: Sequence[Function], columns: list[Column]) -> Inlined | None:
    test, call = copies[0], only_call(copies[0])
    helper = helper_called(project, test, call) if call else None
    if not call or not helper or not _can_become_the_test(project, helper, copies):
        return None
    if any(isinstance(item, ast.Starred) for item in call.args) or any(not item.arg for item in call.keywords):
        return None
    names = [name for name in helper.parameters if name != helper.receiver]
    by_place = {
        place if not isinstance(place, tuple) else place[1]: column for column in columns for place in column.places
    }
    renamed, assignments, passed_on = [], [], set()
    for position, name in enumerate(names):
        given = syntax.argument(
            call, position if position < len(helper.node.args.args) - bool(helper.receiver) else None, name
        )
        value = given or defaults_of(helper).get(name)
        if column := by_place.get(given or name):
            renamed.append(replace(column, name=name, places=(), assignment=None))
        elif value is None or any(part in by_place for part in syntax.walk(value)):
            return None
        elif not given and (is_mutable(value) or not is_literal(value) or syntax.names_read(value)):
            return None  # a default is evaluated once, and in another scope
        elif syntax.dotted(value) == name and name in test.parameters:
            passed_on.add(name)
        elif syntax.names_read(value) & (helper.locals - set(test.parameters)) or "\n" in test.module.source.segment(
            value
        ):
            return None
        else:
            assignments.append(f"{name} = {test.module.source.segment(value)}")
    clashes = (set(test.parameters) - passed_on - {test.receiver}) & (helper.locals | helper.globals)
    if clashes or fixture_names(project) & {column.name for column in renamed} or not renamed:
        return None
    return Inlined(helper, renamed, assignments)


def _can_become_the_test(project: Project, helper: Function, copies: Sequence[Function]) -> bool:
    test, arguments = copies[0], helper.node.args
    returns = (node for node in syntax.statements(helper.body) if isinstance(node, ast.Return))
    module = helper.module
    is_imported = any(isinstance(mention.node, ast.alias) for mention in project.uses.mentions(helper.name))
    return (
        helper.outer is test.outer
        and helper.receiver == test.receiver
        and helper.is_async == test.is_async
        and not (
            helper.node.decorator_list
            or helper.is_generator
            or arguments.vararg
            or arguments.kwarg
            or arguments.posonlyargs
        )
        and is_plainly_bound(helper)
        and has_own_lines(helper)
        and "__tracebackhide__" not in helper.locals
        and all(map(syntax.is_bare_return, returns))
        and not project.suite.runs_of(helper)
        and not (helper.owner and project.hierarchy.find(helper.owner, helper.name, helper.owner))
        and {mention.scope for mention in project.uses.of(helper)} == set(copies)
        and not is_imported
        and not project.files.unreadable_with(helper.name)
        and not is_suppressed(helper.module, helper.node.lineno, "parametrize")
        and "__all__" not in module.bindings
    )
