"""No example runs after a skip. One does after a rejection, and finds whatever the rejected one has not undone."""

import ast
import re
from collections.abc import Iterable, Iterator

from codemods.index import skips, syntax
from codemods.index.flow import Place
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.operation import Doubt
from codemods.operations.reject_example.rejections import Rejection

_LEAVES_NOTHING = re.compile(r"(?i)_*(assert|check|skip|fail|(assume|note|event|target|reject)$)|.*seed|empty_cache$")
# A local object goes with its example, unless it has taken hold of something else.
_TAKES_HOLD = frozenset({"start", "acquire", "push", "begin", "connect", "open", "__enter__"})
_MAKES_PLAIN_DATA = ("builtins.", "copy.", "numpy.", "torch.")


def leftover_doubts(project: Project, rejection: Rejection) -> Iterator[Doubt]:
    places = [(rejection.function, rejection.place), *((site.caller, site.place) for site in rejection.chains.calls)]
    for function, place in places:
        for undoing in _calls_on_borrowed(project, rejection, function, place):
            yield Doubt(f"A rejected example never reaches {undoing}; see that the next one does not need that.")
        left = next(_lasting_changes(project, function, place.before()), None)
        if not left:
            continue
        rest = place.after()
        is_used_again = any(syntax.dotted(node) == left for node in syntax.walk(*rest))
        if is_used_again or any(_lasting_changes(project, function, rest)):
            yield Doubt(f"A rejected example leaves behind what {left} did; see that the next one does not mind.")


def _calls_on_borrowed(project: Project, rejection: Rejection, function: Function, place: Place) -> Iterator[str]:
    """A call such as `row.delete()` may undo earlier work on a fixture, or on what the library handed out."""
    earlier = [node for node in place.before() if isinstance(node, ast.stmt)]
    drawn = {name for origins in rejection.origins if origins.test.function is function for name in origins.test.values}
    borrowed = (set(function.parameters) - drawn - {function.receiver}) & syntax.names_read(*earlier)
    for node in syntax.statements(earlier):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and not _is_new(project, function, node.value):
            borrowed |= syntax.names_bound(node)
    for node in syntax.statements(place.after()):
        call = syntax.call_in(node) if isinstance(node, ast.Expr) and not skips.message_in(node) else None
        if call and syntax.names_read(call.func) & borrowed and not _LEAVES_NOTHING.match(syntax.last_name(call.func)):
            yield ast.unparse(call.func)


def _is_new(project: Project, function: Function, value: ast.expr) -> bool:
    """A literal, a drawn value, an array and a new instance belong to the example alone."""
    if not isinstance(value, ast.Call):
        return not isinstance(value, ast.Name | ast.Attribute | ast.Subscript | ast.Await)
    name = syntax.last_name(value.func)
    is_data = project.names.qualified(function, value.func).startswith(_MAKES_PLAIN_DATA)
    return name == "draw" or name[:1].isupper() or is_data


def _lasting_changes(project: Project, function: Function, nodes: Iterable[ast.AST]) -> Iterator[str]:
    own = function.locals - {function.receiver}
    for node in syntax.statements([node for node in nodes if isinstance(node, ast.stmt)]):
        if isinstance(node, ast.Expr) and (call := syntax.call_in(node)) and not skips.message_in(node):
            name = syntax.last_name(call.func)
            is_harmless = _LEAVES_NOTHING.match(name) or skips.skip_call(project, function, node)
            if name in _TAKES_HOLD or not (is_harmless or syntax.names_read(call.func) & own):
                yield ast.unparse(call.func)
        elif isinstance(node, ast.AugAssign | ast.Assign | ast.Delete):
            for target in [node.target] if isinstance(node, ast.AugAssign) else node.targets:
                holder = target.value if isinstance(target, ast.Attribute | ast.Subscript) else None
                is_set_anew = isinstance(node, ast.Assign) and holder and syntax.dotted(holder) == function.receiver
                if holder and not is_set_anew and not syntax.names_read(holder) & own:
                    yield ast.unparse(holder if isinstance(target, ast.Subscript) else target)
