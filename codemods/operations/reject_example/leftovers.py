"""No example runs after a skip. One does after a rejection, and finds whatever the rejected one has not undone."""

import ast
import re
from collections.abc import Iterable, Iterator

from codemods.index import skips, syntax
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.operations.operation import Doubt
from codemods.operations.reject_example.rejections import Rejection

_LEAVES_NOTHING = re.compile(r"(?i)_*(assert|check|skip|fail|(assume|note|event|target|reject)$)|.*seed|empty_cache$")
# A local object goes with its example, unless it has taken hold of something else.
_TAKES_HOLD = frozenset({"start", "acquire", "push", "begin", "connect", "open", "__enter__"})


def leftover_doubts(project: Project, rejection: Rejection) -> Iterator[Doubt]:
    places = [(rejection.function, rejection.place), *((site.caller, site.place) for site in rejection.chains.calls)]
    for function, place in places:
        left = next(_lasting_changes(project, function, place.before()), None)
        if not left:
            continue
        rest = place.after()
        is_used_again = any(syntax.dotted(node) == left for node in syntax.walk(*rest))
        if is_used_again or any(_lasting_changes(project, function, rest)):
            yield Doubt(f"A rejected example leaves behind what {left} did; see that the next one does not mind.")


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
