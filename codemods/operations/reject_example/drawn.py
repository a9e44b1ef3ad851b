"""This finds the variables that Hypothesis draws, and those that are computed from what it draws."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from codemods.index import flow, syntax
from codemods.index.decorators import Behavior
from codemods.index.module import Function, Scope, Variable
from codemods.index.patches import MUTATORS
from codemods.index.project import Project
from codemods.operations.early_exits import CallSite, Chains


@dataclass(frozen=True)
class Strategy:
    scope: Scope
    node: ast.expr


@dataclass(frozen=True)
class Computed:
    origins: "Origins"  # These belong to the function in which it is evaluated.
    node: ast.expr


@dataclass(eq=False)
class Origins:
    """This says where the variables of one function get their values, on one chain of calls from a `@given` test."""

    function: Function
    site: "tuple[Origins, CallSite] | None" = None
    drawn: set[str] = field(default_factory=set)
    values: dict[str, Strategy | Computed] = field(default_factory=dict)  # Each is a variable's first value.
    changes: dict[str, list[flow.Place]] = field(default_factory=dict)  # These statements give it another.

    def value_of(self, name: ast.Name) -> Strategy | Computed | None:
        """The result is None where the variable may have been given another value before this read."""
        is_stale = any(_may_precede(place, name.lineno) for place in self.changes.get(name.id, ()))
        return None if is_stale else self.values.get(name.id)

    @property
    def test(self) -> "Origins":
        """These are the origins of the `@given` test at the start of the chain."""
        return self.site[0].test if self.site else self

    def passes_through(self, function: Function) -> bool:
        return self.function is function or bool(self.site and self.site[0].passes_through(function))

    def reads_drawn(self, node: ast.AST) -> bool:
        return any(
            syntax.dotted(part) in self.drawn
            for part in syntax.walk(node)
            if isinstance(part, ast.Name | ast.Attribute)
        )


def _may_precede(place: flow.Place, line: int) -> bool:
    for node, block in reversed(list(place.enclosing())):
        if isinstance(node, flow.Loop):
            return node.lineno <= line
        if (
            isinstance(node, ast.If)
            and block is node.body
            and syntax.last_line(block[-1]) < line <= syntax.last_line(node)
        ):
            return False
    return place.statement.lineno <= line


def given_call(project: Project, function: Function) -> ast.expr | None:
    found = (d.node for d in project.decorators.on(function) if Behavior.GIVEN in d.behavior)
    return next(found, None) if function.node.decorator_list else None


def origins_of(
    project: Project, function: Function, chains: Chains, path: tuple[Function, ...] = ()
) -> Iterator[Origins]:
    if decorator := given_call(project, function):
        origins = Origins(function)
        for name, strategy in _given_arguments(project, function, decorator):
            origins.drawn.add(name)
            if strategy:
                origins.values[name] = Strategy(function.outer, strategy)
        yield _with_locals(origins)
        return
    for site in chains.calls:
        if site.callee is function and site.caller not in (*path, function):
            for outer in origins_of(project, site.caller, chains, (*path, function)):
                yield origins_in_callee(outer, site)


def origins_in_callee(outer: Origins, site: CallSite) -> Origins:
    origins = Origins(site.callee, (outer, site), {name for name in outer.drawn if "." in name})
    for name, value in _passed(site):
        origins.values[name] = Computed(outer, value)
        if outer.reads_drawn(value):
            origins.drawn.add(name)
    return _with_locals(origins)


def result_of(project: Project, origins: Origins, call: ast.Call) -> Computed | None:
    """The result is what the call gives, where it calls a function of the project that is one `return`."""
    callee = project.names.resolve(origins.function, call.func)
    if not isinstance(callee, Function) or callee.node.decorator_list or origins.passes_through(callee):
        return None
    match callee.body:
        case [ast.Return(value=ast.expr() as value)] if not project.uses.is_patched(callee.name):
            site = CallSite(origins.function, flow.Place(callee.body, 0, None), call, callee)
            return Computed(origins_in_callee(origins, site), value)
    return None


def _given_arguments(
    project: Project, function: Function, decorator: ast.expr
) -> Iterator[tuple[str, ast.expr | None]]:
    names = [name for name in function.parameters if name != function.receiver]
    alias = project.names.resolve(function.outer, decorator)  # `small = given(st.integers(0, 9))`
    decorator = (isinstance(alias, Variable) and alias.value) or decorator
    if not isinstance(decorator, ast.Call):
        return
    if project.names.qualified(function.outer, decorator.func) != "hypothesis.given":
        return
    infers_strategies = any(getattr(item, "value", None) is ... for item in decorator.args)
    if infers_strategies or syntax.unpacks_arguments(decorator):
        yield from ((name, None) for name in names)
        return
    positional = [parameter.arg for parameter in function.node.args.args]
    yield from zip(reversed(positional), reversed(decorator.args), strict=False)  # They fill from the right.
    for keyword in decorator.keywords:
        if keyword.arg in names:
            yield keyword.arg, keyword.value
        elif function.node.args.kwarg:
            yield function.node.args.kwarg.arg, None


def _passed(site: CallSite) -> Iterator[tuple[str, ast.expr]]:
    arguments = site.callee.node.args
    positional = [parameter.arg for parameter in syntax.positional_parameters(arguments)]
    passes_self = bool(site.call.args) and syntax.dotted(site.call.args[0]) == site.caller.receiver
    positional = positional[1:] if site.callee.receiver and not passes_self else positional
    for name in site.callee.parameters:
        value = syntax.argument(site.call, positional.index(name) if name in positional else None, name)
        if value:
            yield name, value


def _with_locals(origins: Origins) -> Origins:
    bound = set(origins.function.parameters)
    for place in flow.places(origins.function.node.body):
        node = place.statement
        for name in _changed_in_place(node):
            origins.changes.setdefault(name, []).append(place)
        targets, value = _assignment(node)
        if value is None:
            continue
        names = {name for target in targets for name in _assigned_names(target)}
        is_dependent = origins.reads_drawn(value) or any(origins.reads_drawn(c.test) for c in place.conditions)
        if is_dependent:
            origins.drawn |= names
        elif not place.parent and isinstance(node, ast.Assign) and not _is_read_before(names, place):
            origins.drawn -= names
        for name in names & bound:
            origins.changes.setdefault(name, []).append(place)
        is_plain = (
            isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(targets[0], ast.Name) and not place.parent
        )
        if is_plain and len(names) == 1 and not names & bound:
            origin: Strategy | Computed = Computed(origins, value)
            if is_dependent and isinstance(value, ast.Call) and syntax.last_name(value.func) == "draw" and value.args:
                origin = Strategy(origins.function, value.args[0])
            origins.values[min(names)] = origin
        bound |= names
    return origins


def _changed_in_place(node: ast.stmt) -> Iterator[str]:
    for part in () if hasattr(node, "body") else syntax.walk(node):
        is_deleted = isinstance(part, ast.Subscript) and isinstance(part.ctx, ast.Del)
        if is_deleted or (isinstance(part, ast.Attribute) and part.attr in MUTATORS):
            yield from syntax.names_read(getattr(part, "value", part))


def _is_read_before(names: set[str], place: flow.Place) -> bool:
    return not names.isdisjoint(syntax.names_read(*place.before()))


def _assignment(node: ast.stmt) -> tuple[list[ast.expr], ast.expr | None]:
    if isinstance(node, ast.Assign):
        return node.targets, node.value
    if isinstance(node, ast.AnnAssign | ast.AugAssign):
        return [node.target], node.value
    if isinstance(node, ast.For | ast.AsyncFor):
        return [node.target], node.iter
    if isinstance(node, flow.With):
        contexts = ast.Tuple([item.context_expr for item in node.items])
        return [item.optional_vars for item in node.items if item.optional_vars], contexts
    call = syntax.call_in(node)
    if call and isinstance(call.func, ast.Attribute) and call.func.attr in ("append", "extend", "add", "update"):
        return [ast.Subscript(call.func.value, call)], call
    return [], None


def _assigned_names(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Tuple | ast.List):
        for item in target.elts:
            yield from _assigned_names(item)
    elif isinstance(target, ast.Starred | ast.Subscript):
        yield from _assigned_names(target.value)
    elif name := syntax.dotted(target):
        yield name
