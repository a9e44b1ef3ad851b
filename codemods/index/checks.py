"""These facts say whether code checks anything, itself or through the code that it calls."""

import ast
import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from itertools import chain, filterfalse
from typing import NamedTuple

from codemods.index import syntax
from codemods.index.files import Files, stem_of
from codemods.index.hierarchy import Hierarchy
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, External, Function, Module, Variable
from codemods.index.receivers import receiver_kind

_ASSERTION = re.compile(r"_*(assert|fail($|[A-Z_])|raises$|warns$|deprecated_call$|Raises(Group|Exc)$)")
_NAME_OF_ASSERTION = re.compile(r"assert[A-Z]\w*")
_SOUNDS_LIKE_CHECK = re.compile(r"_*(check|verify|expect|ensure|validate|compare|gradcheck|gradgradcheck)(?![a-z])")
_RAISES_ON_FAILURE = ("raise_for_status", "check_returncode")
_NOT_A_FAILURE = {"SkipTest", "Skipped", "NotImplementedError", "StopIteration", "AttributeError"}
_RUN_WITH_AN_INSTANCE = ("__init__", "__enter__", "__exit__", "__aenter__", "__aexit__", "__call__")


class Checking(IntEnum):
    NO = 0
    PERHAPS = 1  # It calls a method of a base that could not be resolved.
    YES = 2


class _Leads(NamedTuple):
    """This is what some code shows by itself, before any name in it is resolved."""

    asserts: bool
    raises: bool  # It raises an error that is no assertion by its name.
    nodes: list[ast.expr]  # These are its calls, and the other names that may stand for a function or an assertion.


class Checks:
    def __init__(self, files: Files, hierarchy: Hierarchy) -> None:
        self._files, self._names, self._hierarchy = files, files.names, hierarchy
        self.memo = Memo()

    def in_code(self, function: Function, nodes: Iterable[ast.AST]) -> Checking:
        """The result says whether these parts of the function make a check."""
        roots = tuple(nodes)
        result = self._directly(function, roots, raising_checks=True)
        callees = self.callees_in(function, roots) if result < Checking.YES else []
        seen = set(callees)
        while callees and result < Checking.YES:
            own, further = self._in_whole(callees.pop())
            result = max(result, own)
            callees += [callee for callee in further if callee not in seen]
            seen.update(further)
        return result

    def callees_in(self, function: Function, nodes: Iterable[ast.AST]) -> list[Function]:
        """The result is the test code that these parts of the function call or hand on."""
        return list(dict.fromkeys(chain.from_iterable(self._followed(function, tuple(nodes)).values())))

    @remembered
    def _in_whole(self, function: Function) -> tuple[Checking, list[Function]]:
        """The callees are left out if the function makes a check itself."""
        # Elsewhere, `raise ValueError` rejects bad arguments rather than a wrong result.
        sounds_like_check = bool(_SOUNDS_LIKE_CHECK.match(function.name)) and not _gives_an_answer(function)
        result = self._directly(function, tuple(function.node.body), sounds_like_check or "test" in function.name)
        return result, self.callees_in(function, function.node.body) if result < Checking.YES else []

    def _directly(self, function: Function, roots: tuple[ast.AST, ...], raising_checks: bool) -> Checking:
        leads, result = _leads_in(function, roots), Checking.NO
        if leads.asserts or (leads.raises and raising_checks):
            return Checking.YES
        followed = self._followed(function, roots)
        for node in filterfalse(followed.__contains__, leads.nodes):
            if type(node) is ast.Call:
                result = max(result, self._by_name(function, node, node.func))
            elif type(node) is ast.Attribute and node.attr.startswith("assert"):
                return Checking.YES  # It may be `eq = self.assertEqual`, or be handed to `map`.
        return result

    @remembered
    def _followed(self, function: Function, roots: tuple[ast.AST, ...]) -> dict[ast.expr, list[Function]]:
        """Each call or name that leads into test code comes with the functions there."""
        return {
            node: targets
            for node in _leads_in(function, roots).nodes
            if (targets := self._targets(function, syntax.callee(node), is_called=type(node) is ast.Call))
        }

    def _by_name(self, function: Function, call: ast.AST, head: ast.expr) -> Checking:
        name = syntax.last_name(head)
        original = self._names.qualified(function, head).rpartition(".")[2]
        if _ASSERTION.match(name) or _ASSERTION.match(original) or name in _RAISES_ON_FAILURE:
            return Checking.YES
        if _SOUNDS_LIKE_CHECK.match(name) and not _is_in_condition(function, call):
            return Checking.YES
        switch = syntax.argument(call, None, "check") if isinstance(call, ast.Call) else None
        if switch and getattr(switch, "value", True):  # This is how `subprocess.run` and its wrappers check.
            return Checking.YES
        owner = function.owner
        if owner and isinstance(head, ast.Attribute) and receiver_kind(function, head.value):
            heirs = self._hierarchy.descendants(owner)
            if not self._hierarchy.dispatch(owner, name) and any(map(self._hierarchy.unresolved_bases, heirs)):
                return Checking.NO if name in ("skipTest", "addCleanup", "subTest", "id") else Checking.PERHAPS
        return Checking.NO

    def _targets(self, function: Function, node: ast.expr, is_called: bool) -> list[Function]:
        symbols: list[object] = []
        if (members := self._hierarchy.dispatch_on_self(function, node)) is not None:
            symbols += members
        elif isinstance(node, ast.Name) and node.id in function.parameters:
            symbols += self._named_near(function.module, node.id) if is_called else []  # a fixture
        elif symbol := self._names.resolve(function, node):
            symbols += [] if type(symbol) is External else [symbol]
        elif isinstance(node, ast.Attribute) and is_called:
            base = self._names.resolve(function, node.value)
            if isinstance(base, Class):
                symbols.append(self._hierarchy.find(base, node.attr))
            else:  # an object of unknown type: any method of that name nearby
                symbols += [method for method in self._named_near(function.module, node.attr) if method.owner]
        if not symbols:
            return []
        return [
            target
            for symbol in symbols
            for target in self._functions_behind(symbol, is_called)
            if self._files.looks_like_support(target.module)
            or target.module is function.module
            or (function.owner and target.owner and receiver_kind(function, getattr(node, "value", node)))
        ]

    def _functions_behind(self, symbol: object, is_called: bool) -> list[Function]:
        if isinstance(symbol, Variable) and symbol.value:  # `check = staticmethod(helper)`, a `partial`
            parts = [symbol.value, *symbol.value.args[:1]] if isinstance(symbol.value, ast.Call) else [symbol.value]
            found = [self._names.resolve(symbol.scope, part) for part in parts] if is_called else []
            return [item for item in found if isinstance(item, Function)]
        if isinstance(symbol, Class) and is_called:
            methods = [self._hierarchy.find(symbol, name) for name in _RUN_WITH_AN_INSTANCE]
            return [method for method in methods if isinstance(method, Function)]
        return [symbol] if isinstance(symbol, Function) else []

    @remembered
    def _near(self, module: Module) -> list[Module]:
        own = [module] if self._files.is_parsed(module.path) else []
        return sorted({*own, *self._files.imported_by(module), *self._conftests}, key=lambda other: other.path)

    @remembered
    def _named_near(self, module: Module, name: str) -> list[Function]:
        return [function for other in self._near(module) for function in _functions_by_name(other).get(name, ())]

    @cached_property
    def _conftests(self) -> list[Module]:
        return [module for module in self._files.modules if stem_of(module.path) == "conftest"]


@remembered
def _functions_by_name(module: Module) -> dict[str, list[Function]]:
    found: dict[str, list[Function]] = {}
    for function in module.all_functions:
        found.setdefault(function.name, []).append(function)
    return found


def _is_in_condition(function: Function, call: ast.AST) -> bool:
    """An `if` asks a question with the call, as in `if compare_versions(...)`."""
    tests = (node.test for node in syntax.statements(function.node.body) if isinstance(node, ast.If))
    return call in syntax.walk(*tests)


def _gives_an_answer(function: Function) -> bool:
    return any(
        isinstance(node, ast.Return) and not syntax.is_none(node.value) for node in syntax.statements(function.body)
    )


@remembered
def _leads_in(function: Function, roots: tuple[ast.AST, ...]) -> _Leads:
    """Of a name that stands several times one is enough, and a call of it stands for the name too."""
    asserts = raises = False
    nodes: list[ast.expr] = []
    seen: set[object] = {*function.locals.difference(function.local_imports)}  # No variable can be resolved.
    for node in _run_by(function, roots):
        if type(node) is ast.Name:
            if node.id not in seen:
                seen.add(node.id)
                nodes.append(node)
        elif type(node) is ast.Call:
            asserts = asserts or syntax.last_name(node.func).lstrip("_").startswith("assert")
            seen.update((node.func, syntax.dotted(node.func)))
            nodes.append(node)
        elif type(node) is ast.Attribute:
            if node not in seen and (name := syntax.dotted(node) or node) not in seen:
                seen.add(name)
                nodes.append(node)
        elif type(node) is ast.Constant:
            asserts = asserts or (type(node.value) is str and bool(_NAME_OF_ASSERTION.fullmatch(node.value)))
        elif type(node) is ast.Assert:
            asserts = True
        elif type(node) is ast.Raise and _raises_failure(node):
            asserts, raises = asserts or _raises_assertion(node), True
    return _Leads(asserts, raises, nodes)


def _run_by(function: Function, roots: Iterable[ast.AST]) -> list[ast.AST]:
    """The result holds the nodes, and those of each nested function that they name. Defining one runs nothing."""
    nested: dict[str, list[ast.AST]] = {}
    for statement in () if function.is_flat else syntax.statements(function.node.body):
        if isinstance(statement, syntax.Definition):
            nested.setdefault(statement.name, []).append(statement)
        elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
            nested.setdefault(syntax.last_name(statement.targets[0]), []).append(statement.value)
    if not nested:
        return syntax.walk_scope(*roots)
    lambdas = {id(node) for nodes in nested.values() for node in nodes if isinstance(node, ast.Lambda)}
    pending = [root for root in roots if id(getattr(root, "value", None)) not in lambdas]
    found = []
    for node in syntax.walk_scope(*pending):
        found.append(node)
        named = [node.id] if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else []
        while named:
            for definition in nested.pop(named.pop(), []):
                found += syntax.walk(definition)
                named += syntax.names_read(definition)
    return found


def _raises_failure(node: ast.AST) -> bool:
    if not isinstance(node, ast.Raise) or not node.exc:
        return False
    return syntax.last_name(syntax.callee(node.exc)) not in _NOT_A_FAILURE


def _raises_assertion(node: ast.AST) -> bool:
    raised = syntax.last_name(syntax.callee(node.exc)) if isinstance(node, ast.Raise) and node.exc else ""
    return bool(re.search("assert|fail|mismatch", raised, re.IGNORECASE))


def always_fails(block: list[ast.stmt]) -> bool:
    """The block goes straight to a failure."""
    for node in block:
        call = syntax.call_in(node)
        verdict = node.test if isinstance(node, ast.Assert) else None
        if call and syntax.last_name(call.func) in ("assertTrue", "assert_") and call.args:
            verdict = call.args[0]
        if isinstance(verdict, ast.Constant) and not verdict.value:
            return True
        if _raises_failure(node) or (call and syntax.last_name(call.func) == "fail"):
            return True
        if isinstance(node, ast.If) and always_fails(node.body) and always_fails(node.orelse):
            return True
        if isinstance(node, ast.For | ast.With) and always_fails(node.body):
            return True
        if any(isinstance(inner, ast.Return) for inner in syntax.statements([node])):
            return False
    return False
