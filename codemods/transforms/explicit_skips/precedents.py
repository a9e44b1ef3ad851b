"""A file that skips other tests for want of the same thing has its own words for that."""

import ast
from collections.abc import Iterator

from codemods.index import skips, syntax
from codemods.index.conditions import condition_key, simplified
from codemods.index.flow import Condition
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module, Scope
from codemods.index.project import Project
from codemods.operations.skip_test.exits import Exit
from codemods.transforms.explicit_skips import prose

# These only say that something is missing. Any other word may be about the test that has the reason.
_OF_ABSENCE = frozenset(
    {"no", "not", "need", "needs", "needed", "require", "requires", "required", "missing", "available", "unavailable"}
    | {"installed", "found", "attached", "present", "device", "module", "package", "library", "support"}
)


def reason_of_other_skips(project: Project, exit: Exit, derived: str) -> str | None:
    """Those skips must agree, and must do no more than name what is missing."""
    if len(exit.conditions) != 1 or not _says_that_something_is_missing(simplified(exit.conditions[0])):
        return None
    key = condition_key(project, exit.function, exit.conditions[0])
    given = _reasons_by_condition(project, exit.function.module).get(key, set())
    words = min(given) if len(given) == 1 else ""
    subject = prose.terms(words) - _OF_ABSENCE
    return words if subject and subject <= prose.terms(derived) else None


def _says_that_something_is_missing(condition: Condition) -> bool:
    match condition.test:
        case ast.Compare(_, [ast.Is()], [ast.Constant(None)]):
            return condition.holds
        case ast.Name() | ast.Attribute() | ast.Call():
            return not condition.holds
    return False


@remembered
def _reasons_by_condition(project: Project, module: Module) -> dict[object, set[str]]:
    found: dict[object, set[str]] = {}
    for definition in module.scopes.values() if "kip" in module.source.text else ():
        for scope, condition, message in _conditional_skips(project, definition):
            if words := syntax.string_value(message):
                found.setdefault(condition_key(project, scope, condition), set()).add(words)
    return found


def _conditional_skips(
    project: Project, definition: Class | Function
) -> Iterator[tuple[Scope, Condition, ast.expr | None]]:
    for decorator in definition.node.decorator_list:
        if isinstance(decorator, ast.Call) and (found := skips.skip_condition(project, definition.outer, decorator)):
            yield found[1], found[2], syntax.argument(decorator, 1, "reason")
    if isinstance(definition, Function) and skips.may_skip(definition):
        for node in definition.body:
            call = skips.skip_call(project, definition, node.body[-1]) if isinstance(node, ast.If) else None
            if isinstance(node, ast.If) and isinstance(call, ast.Call):
                yield definition, Condition(node.test, True), syntax.argument(call, 0, "reason")
