"""The turns of a loop may become tests of their own only if nothing carries from one to the next."""

import ast
import re
from collections.abc import Iterator

from codemods.clones.template import is_literal, is_mutable
from codemods.index import flow, known, syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import attributes_set_by, spells
from codemods.index.fixtures import parametrized_names
from codemods.index.loops import CaseLoop
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.index.surroundings import set_up_of
from codemods.model import Decline
from codemods.operations.evaluate_earlier import evaluate_earlier
from codemods.operations.operation import Concern, Doubt
from codemods.operations.tables.concerns import is_only_compared
from codemods.operations.tables.row_boundaries import row_boundary_doubts

_FILTERS = ("warnings.filterwarnings", "warnings.simplefilter")
_CLEAN_UP = frozenset({"addCleanup", "enterContext"})
_SWALLOWS = re.compile(r"(?i)raises|suppress|ignor|subtest")
_REASON = "dependent-turns"
_ENDS_THE_TEST = frozenset({"skip", "skipTest", "SkipTest", "xfail", "importorskip"})
_FOR_EACH_TEST = known.CLASS_HOOKS - {"setUpClass", "tearDownClass", "setup_class", "teardown_class", "setUpTestData"}
_FOR_EACH_TEST |= {"setup_function", "teardown_function"}


def turn_concerns(project: Project, loop: CaseLoop) -> Iterator[Concern]:
    yield from _control_concerns(project, loop)
    yield from _name_concerns(loop)
    yield from _object_concerns(project, loop)
    yield from _set_up_concerns(project, loop)
    yield from _baseline_doubts(project, loop)
    yield from row_boundary_doubts(project, loop)


def continues_of(loop: CaseLoop) -> list[flow.Place]:
    return [place for place in _own_places(loop) if isinstance(place.statement, ast.Continue)]


def _own_places(loop: CaseLoop) -> Iterator[flow.Place]:
    """A `break` or `continue` at one of these places belongs to the loop over the cases."""
    for place in flow.places(loop.turn):
        if not any(isinstance(node, flow.Loop) and block is node.body for node, block in place.enclosing()):
            yield place


def _control_concerns(project: Project, loop: CaseLoop) -> Iterator[Concern]:
    test = loop.test
    has_break = any(isinstance(place.statement, ast.Break) for place in _own_places(loop))
    has_return = any(isinstance(node, ast.Return) for node in syntax.statements(loop.turn))
    if has_break or has_return or any(level.loop.orelse for level in loop.levels):
        yield Decline(_REASON, "The loop may end before its last case, or has an `else`.")
    for place in continues_of(loop):
        if project.checks.in_code(test, place.after()) and not project.checks.in_code(test, place.before()):
            yield Decline(_REASON, "A `continue` leaves out every check, so its row would pass without one.")
    if not loop.subtest and any(syntax.last_name(node) in _ENDS_THE_TEST for node in syntax.walk(*loop.turn)):
        yield Doubt("A skip in the loop ends all later cases now; see that those pass when they run.")
    for run in project.suite.runs_of(test):
        for decorator in project.decorators.around(test, run.cls, run.module):
            if Behavior.EXPECTS_FAILURE in decorator.behavior:
                yield Decline(_REASON, f"{decorator.label} expects one case to fail, and would expect it of each.")
            elif decorator.behavior & (Behavior.PATCHES | Behavior.OPAQUE):
                yield Doubt(f"{decorator.label} will start anew for each row; see that no case needs an earlier one.")


def _name_concerns(loop: CaseLoop) -> Iterator[Decline]:
    test, names = loop.test, set(loop.names)
    outside = {*test.parameters, *syntax.names_bound(*loop.set_up), *syntax.names_read(*loop.set_up)}
    if names & outside or len(names) < len(loop.names):
        yield Decline(_REASON, f"A name of the loop is used outside it too, in {test.name}.")
    if not {ast.Global, ast.Nonlocal}.isdisjoint(map(type, test.nodes)):
        yield Decline(_REASON, f"{test.name} sets a name of an outer scope.")
    rebound = syntax.names_bound(*loop.turn)
    # An inner turn that sets a name of an outer loop sets it for the next inner turn too.
    for name in _read_before_bound(loop.turn, rebound - set(loop.levels[-1].names), set()):
        yield Decline(_REASON, f"`{name}` carries from one case to the next.")


def _read_before_bound(block: list[ast.stmt], watched: set[str], bound: set[str]) -> Iterator[str]:
    """`bound` gains the names that the block always binds."""
    for node in block:
        blocks = [] if isinstance(node, syntax.Definition) else syntax.blocks_of(node)
        on_entry = set(bound)
        for head in _heads(node) if blocks else [node]:
            read = syntax.free_names(head) & syntax.names_read(head)
            if isinstance(head, ast.AugAssign):
                read |= syntax.names_bound(head.target)
            yield from sorted(read & watched - on_entry)
            on_entry |= _always_bound_by(head)
        # A `for` over nothing binds no target, and a part of an `and` is known to have run only in the body.
        in_body = syntax.names_bound(node.target) if isinstance(node, ast.For | ast.AsyncFor) else set()
        if isinstance(node, ast.If | ast.While) and isinstance(getattr(node.test, "op", None), ast.And):
            in_body = in_body.union(*map(_always_bound_by, syntax.children(node.test)))
        errors = {handler.name for handler in getattr(node, "handlers", ()) if handler.name}
        branches = [on_entry | (in_body if inner is blocks[0] else errors) for inner in blocks]
        for inner, branch in zip(blocks, branches, strict=True):
            yield from _read_before_bound(inner, watched, branch)
        if isinstance(node, flow.With) and not _swallows_errors(node):
            bound |= branches[0]
        elif isinstance(node, ast.If) and node.orelse:
            bound |= branches[0] & branches[1]
        else:
            bound |= on_entry


def _heads(node: ast.stmt) -> list[ast.AST]:
    """A compound statement evaluates these outside its blocks."""
    if isinstance(node, ast.For | ast.AsyncFor):
        return [node.iter, *filter(syntax.changes_object, syntax.walk(node.target))]
    if isinstance(node, flow.With):
        return [*node.items]
    if isinstance(node, flow.Try):
        return [handler.type for handler in node.handlers if handler.type]
    return [child for child in syntax.children(node) if not isinstance(child, ast.stmt)]


def _always_bound_by(node: ast.AST) -> set[str]:
    """An annotation without a value binds nothing, and `:=` may stand in a part that is left out."""
    if isinstance(node, ast.match_case) or (isinstance(node, ast.AnnAssign) and not node.value):
        return set()
    optional: list[ast.AST] = []
    for part in syntax.walk_scope(node):
        match part:
            case ast.BoolOp(values=[_, *others]) | ast.Compare(comparators=[_, *others]):
                optional += others
            case ast.IfExp():
                optional += [part.body, part.orelse]
            case ast.Assert(msg=ast.expr() as message):
                optional.append(message)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() | ast.Lambda():
                optional.append(part)
    return syntax.names_bound(node) - syntax.names_bound(*optional)


def _swallows_errors(node: ast.With | ast.AsyncWith) -> bool:
    """The code after such a block runs even if the block did not reach its end."""
    return any(_SWALLOWS.search(syntax.last_name(syntax.callee(item.context_expr))) for item in node.items)


def _object_concerns(project: Project, loop: CaseLoop) -> Iterator[Concern]:
    test, nodes = loop.test, syntax.walk(*loop.turn)
    fresh = syntax.names_bound(*loop.turn) | set(loop.levels[-1].names)
    made = _made_before(loop)
    for node in nodes:
        if syntax.changes_object(node) and not syntax.names_read(node.value) & fresh:
            yield Doubt(f"The loop sets {ast.unparse(node)}; see that no case needs what an earlier one left there.")
        if isinstance(node, ast.Name) and node.id in made and not is_only_compared(project, test, node):
            if made[node.id] and isinstance(test.parents[node], ast.Attribute | ast.Subscript):
                yield Decline(_REASON, f"The cases share `{node.id}`, and may change it.")
            yield Doubt(f"The cases share `{node.id}` now; see that none needs what an earlier one did to it.")
        if (
            isinstance(node, ast.Attribute)
            and receiver_kind(test, node.value)
            and _is_per_test(project, test, node.attr)
        ):
            yield Doubt(f"Each row gets its own {ast.unparse(node)}; see that no case needs an earlier one's.")
    for helper in _helpers_on_self(project, test, loop.turn):
        if spells(helper, _CLEAN_UP) or attributes_set_by(helper):
            yield Doubt(f"{helper.name} keeps state on the test; see that no case needs what an earlier one left.")


def _is_per_test(project: Project, test: Function, name: str) -> bool:
    """A check, a plain method and a class attribute are the same on every instance."""
    members = project.hierarchy.dispatch(test.owner, name) if test.owner else []
    if not members:
        return not name.startswith(("assert", "fail")) and name not in ("subTest", "skipTest")
    decorators = (node for member in members if isinstance(member, Function) for node in member.node.decorator_list)
    return any(syntax.last_name(node) not in ("staticmethod", "classmethod") for node in decorators)


def _made_before(loop: CaseLoop) -> dict[str, bool]:
    """Each row gets its own object under each of these names. The value says that it starts as an empty container."""
    given = {name for node in loop.test.node.decorator_list for name in parametrized_names(node)}
    made = dict.fromkeys(set(loop.test.parameters) - given - {loop.test.receiver}, False)
    fixed = []
    for node in loop.set_up:
        if _is_fixed(node):
            fixed.append(node)
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            value = getattr(node, "value", None)
            is_empty = isinstance(value, ast.List | ast.Dict) and not syntax.children(value)
            made.update(dict.fromkeys(syntax.names_bound(node), is_empty))
    # An alias or an inner function leads to what it reads, which may be bound further down or by an earlier turn.
    rebound = syntax.names_bound(*loop.turn)

    def leads_to_state(node: ast.stmt) -> bool:
        read = syntax.free_names(node)
        return bool(read & made.keys() or (isinstance(node, syntax.FunctionNode) and read & rebound))

    while leading := next(filter(leads_to_state, fixed), None):
        fixed.remove(leading)
        made = dict.fromkeys(syntax.names_bound(leading), False) | made
    return made


def _is_fixed(node: ast.stmt) -> bool:
    """The statement makes no object that could change."""
    if isinstance(node, syntax.FunctionNode):
        defaults = filter(None, node.args.kw_defaults)
        return not node.decorator_list and not node.args.defaults and not any(map(is_mutable, defaults))
    value = getattr(node, "value", None)
    return isinstance(value, ast.expr) and bool(syntax.dotted(value) or is_literal(value)) and not is_mutable(value)


def _helpers_on_self(project: Project, test: Function, block: list[ast.stmt]) -> list[Function]:
    found = [helper for helper in project.checks.callees_in(test, block) if helper.owner] if test.owner else []
    for helper in found:
        found += [item for item in project.checks.callees_in(helper, helper.body) if item.owner and item not in found]
    return found


def _baseline_doubts(project: Project, loop: CaseLoop) -> Iterator[Doubt]:
    """A value that is read once before the first case will be read again after each earlier one."""
    test = loop.test
    for node in loop.set_up:
        value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
        if not value or not syntax.dotted(value) or syntax.names_read(value) & test.locals:
            continue
        if any(evaluate_earlier(project, test, value, test.node.lineno)):
            yield Doubt(f"{ast.unparse(value)} will be read again for each row; see that no case changes it.")


def _only_filters_warnings(project: Project, fixture: Function | None) -> bool:
    """pytest puts the filters back after each test, so such a fixture gives each row what it gave the loop."""
    return fixture is not None and all(
        isinstance(node, ast.Expr) and project.names.qualified(fixture, syntax.callee(node.value)) in _FILTERS
        for node in fixture.body
    )


def _set_up_concerns(project: Project, loop: CaseLoop) -> Iterator[Doubt]:
    """What ran once around all cases will run around each. It may be slow, or undo what a case left for the next."""
    calls = (node for node in syntax.walk_scope(*loop.set_up) if isinstance(node, ast.Call))
    found = [ast.unparse(call.func) for call in calls if syntax.last_name(call.func) != "importorskip"]
    stores = filter(syntax.changes_object, syntax.walk_scope(*loop.set_up))
    found += [f"The change to {ast.unparse(node)}" for node in stores]
    if ast.GeneratorExp in map(type, syntax.walk_scope(*loop.set_up)):
        found.append("A generator expression")  # Even a comparison uses it up.
    for run in project.suite.runs_of(loop.test):
        found += [name for name, _ in set_up_of(project, run.module, run.cls) if name in _FOR_EACH_TEST]
        used = project.fixtures.used_by(run)
        repeated = (item for item in used.fixtures if item.scope in ("function", ""))
        found += [f"The fixture {item.name}" for item in repeated if not _only_filters_warnings(project, item.function)]
        found += [f"The fixture {name}" for name in used.unknown]
        bases = project.hierarchy.externals(run.cls) if run.cls else []
        plain = (base for base in bases if not known.is_standard(base) and not base.startswith("absl."))
        found += [f"The set-up of {base}" for base in plain]
        found += [hook.name for hook in project.runner.hooks(run.module, "pytest_runtest_teardown")]
    if found:
        yield Doubt(f"{found[0]} will run for each row; see that it is quick, and that no case needs an earlier one.")
