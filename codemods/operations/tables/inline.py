"""Where each copy is one call of a helper that nothing else uses, the helper becomes the test."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from codemods.clones.template import is_literal, is_mutable
from codemods.edits.excerpts import body_lines, has_own_lines
from codemods.index import syntax
from codemods.index.callees import helper_called
from codemods.index.definitions import defaults_of, is_plainly_bound
from codemods.index.frames import frame_reader
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.suppression import is_suppressed
from codemods.operations.add_parameter import parameter_name_concerns
from codemods.operations.change_local import reflection_concerns
from codemods.operations.comments import is_pragma
from codemods.operations.operation import first_decline
from codemods.operations.tables.folded import Column, Inlined


def inline(project: Project, copies: Sequence[Function], columns: list[Column]) -> Inlined | None:
    """The result is None where that is not possible, and the copies then keep their call."""
    test = copies[0]
    call = syntax.call_in(test.body[0]) if len(test.body) == 1 else None
    helper = helper_called(project, test, call) if call else None
    if not call or not helper or not _can_become_the_test(project, helper, copies):
        return None
    arguments = _arguments_by_name(test, call, helper)
    if arguments is None:
        return None
    source = test.module.source
    unused = {place: column for column in columns for place in column.places}
    renamed, constant, passed_on, annotations = [], {}, set(), {}
    parameters = [item for item in syntax.parameters(helper.node.args) if item.arg != helper.receiver]
    for parameter in parameters:
        name, given = parameter.arg, arguments.get(parameter.arg)
        value = given or defaults_of(helper).get(name)
        if column := unused.pop(given or (call, name), None):
            annotation = ""
            if parameter.annotation:
                annotation, annotations[name] = source.segment(parameter.annotation), parameter.annotation
            renamed.append(replace(column, name=name, places=(), assignment=None, annotation=annotation))
        elif value is None:
            return None
        elif not given and (is_mutable(value) or not is_literal(value) or syntax.names_read(value)):
            return None  # A default is evaluated once, and in another scope.
        elif syntax.dotted(value) == name and name in test.parameters:
            passed_on.add(name)
        elif syntax.names_read(value) & (helper.locals - set(test.parameters)) or value.lineno != value.end_lineno:
            return None
        else:
            constant[name] = value
    if unused:
        return None  # The copies differ inside an argument, and only a whole argument can become a parameter.
    if not renamed or (set(test.parameters) - passed_on - {test.receiver}) & (helper.locals | helper.globals):
        return None
    if any(first_decline(parameter_name_concerns(project, test, column.name)) for column in renamed):
        return None
    if not _keeps_order(list(constant.values())):
        return None
    assignments = [f"{name} = {source.segment(value)}" for name, value in constant.items()]
    return Inlined(helper, renamed, assignments, annotations)


def _arguments_by_name(test: Function, call: ast.Call, helper: Function) -> dict[str, ast.expr] | None:
    """The result is None unless the call is seen to run the helper's body, for which a coroutine must be awaited."""
    if syntax.unpacks_arguments(call) or isinstance(test.parents[call], ast.Await) != helper.is_async:
        return None
    positional = [item.arg for item in helper.node.args.args if item.arg != helper.receiver]
    arguments = dict(zip(positional, call.args, strict=False))
    arguments |= {item.arg: item.value for item in call.keywords if item.arg and item.arg in helper.parameters}
    return arguments if len(arguments) == len(call.args) + len(call.keywords) else None


def _keeps_order(values: Sequence[ast.expr]) -> bool:
    """The assignments follow the helper's parameters, and the call evaluated its keywords as they were written."""
    computed = [value for value in values if syntax.names_read(value)]
    has_call = ast.Call in map(type, syntax.walk(*computed))
    return not has_call or computed == sorted(computed, key=syntax.position)


def _can_become_the_test(project: Project, helper: Function, copies: Sequence[Function]) -> bool:
    test, arguments = copies[0], helper.node.args
    if (helper.outer, helper.receiver, helper.is_async) != (test.outer, test.receiver, test.is_async):
        return False
    if helper.node.decorator_list or helper.is_generator or arguments.vararg or arguments.kwarg:
        return False
    returns = (node for node in syntax.statements(helper.body) if isinstance(node, ast.Return))
    is_plain = is_plainly_bound(helper) and has_own_lines(helper) and all(map(syntax.is_bare_return, returns))
    if not is_plain or arguments.posonlyargs or "__tracebackhide__" in helper.locals:
        return False
    if project.suite.runs_of(helper) or (
        helper.owner and project.hierarchy.find(helper.owner, helper.name, helper.owner)
    ):
        return False
    if {mention.scope for mention in project.uses.of(helper)} != set(copies) or project.uses.computed_lookup(helper):
        return False
    is_imported = any(isinstance(mention.node, ast.alias) for mention in project.uses.mentions(helper.name))
    if is_imported or project.files.unreadable_with(helper.name) or "__all__" in helper.module.bindings:
        return False
    if is_suppressed(helper.module, helper.node.lineno, "parametrize") or _has_pragma_on_header(helper):
        return False
    return not any(reflection_concerns(helper)) and not frame_reader(project, helper)


def _has_pragma_on_header(helper: Function) -> bool:
    """The header goes, and above the table its pragma would apply to other code."""
    source, line = helper.module.source, helper.node.lineno
    return any(map(is_pragma, [*source.comments_above(line), *source.comments_in(line, body_lines(helper)[0] - 1)]))
