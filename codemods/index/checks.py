"""These facts say whether code checks anything, itself or through the code that it calls."""

import ast
import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property

from codemods.index import syntax
from codemods.index.files import Files, stem_of
from codemods.index.hierarchy import Hierarchy
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Module, Variable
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


class Checks:
    def __init__(self, files: Files, hierarchy: Hierarchy) -> None:
        self._files, self._names, self._hierarchy = files, files.names, hierarchy
        self._direct: dict[Function, tuple[Checking, list[Function]]] = {}
        self._scanned: dict[tuple[Function, tuple[ast.AST, ...], bool], tuple[Checking, list[Function]]] = {}
        self._nearby: dict[Module, dict[str, list[Function]]] = {}

    def in_code(self, function: Function, nodes: Iterable[ast.AST]) -> Checking:
        """The result says whether these parts of the function make a check."""
        result, callees = self._scan(function, nodes, raising_checks=True)
        seen = set(callees)
        while callees and result < Checking.YES:
            own, further = self._scan_whole(callees.pop())
            result = max(result, own)
            callees += [callee for callee in further if callee not in seen]
            seen.update(further)
        return result

    def callees_in(self, function: Function, nodes: Iterable[ast.AST]) -> list[Function]:
        """The result is the test code that these parts of the function call or hand on."""
        return self._scan(function, nodes)[1]

    def _scan_whole(self, function: Function) -> tuple[Checking, list[Function]]:
        if function not in self._direct:
            # Elsewhere, `raise ValueError` rejects bad arguments rather than a wrong result.
            sounds_like_check = bool(_SOUNDS_LIKE_CHECK.match(function.name)) and not _gives_an_answer(function)
            raising_checks = sounds_like_check or "test" in function.name
            self._direct[function] = self._scan(function, function.node.body, raising_checks=raising_checks)
        return self._direct[function]

    def _scan(
        self, function: Function, roots: Iterable[ast.AST], *, raising_checks: bool = False
    ) -> tuple[Checking, list[Function]]:
        key = function, tuple(roots), raising_checks
        if key not in self._scanned:
            self._scanned[key] = self._scan_nodes(function, _telling_nodes(function, key[1]), raising_checks)
        result, callees = self._scanned[key]
        return result, list(callees)

    def _scan_nodes(
        self, function: Function, nodes: list[ast.AST], raising_checks: bool
    ) -> tuple[Checking, list[Function]]:
        result, callees = Checking.NO, []
        for node in nodes:
            if type(node) is ast.Assert or type(node) is ast.Constant:
                result = Checking.YES
            elif type(node) is ast.Raise:
                result = Checking.YES if raising_checks or _raises_assertion(node) else result
            elif isinstance(node, ast.expr):
                head = syntax.callee(node)
                targets = self._targets(function, head, is_called=head is not node)
                callees += targets
                if result is Checking.YES:
                    continue
                if head is not node and not targets:
                    result = max(result, self._by_name(function, node, head))
                elif isinstance(node, ast.Attribute) and node.attr.startswith("assert") and not targets:
                    result = Checking.YES  # `eq = self.assertEqual`, or handed to `map`
                elif head is not node and syntax.last_name(head).lstrip("_").startswith("assert"):
                    result = Checking.YES
        return result, list(dict.fromkeys(callees))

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
            symbols += self._near(function.module).get(node.id, []) if is_called else []  # a fixture
        elif symbol := self._names.resolve(function, node):
            symbols.append(symbol)
        elif isinstance(node, ast.Attribute) and is_called:
            base = self._names.resolve(function, node.value)
            if isinstance(base, Class):
                symbols.append(self._hierarchy.find(base, node.attr))
            else:  # an object of unknown type: any method of that name nearby
                symbols += [method for method in self._near(function.module).get(node.attr, []) if method.owner]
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
            parts = (
                [symbol.value, *getattr(symbol.value, "args", [])[:1]]
                if isinstance(symbol.value, ast.Call)
                else [symbol.value]
            )
            found = [self._names.resolve(symbol.scope, part) for part in parts] if is_called else []
            return [item for item in found if isinstance(item, Function)]
        if isinstance(symbol, Class) and is_called:
            methods = [self._hierarchy.find(symbol, name) for name in _RUN_WITH_AN_INSTANCE]
            return [method for method in methods if isinstance(method, Function)]
        return [symbol] if isinstance(symbol, Function) else []

    def _near(self, module: Module) -> dict[str, list[Function]]:
        if module not in self._nearby:
            own = [module] if self._files.is_parsed(module.path) else []
            table: dict[str, list[Function]] = {}
            for other in sorted({*own, *self._files.imported_by(module), *self._conftests}, key=lambda m: m.path):
                for function in other.all_functions:
                    table.setdefault(function.name, []).append(function)
            self._nearby[module] = table
        return self._nearby[module]

    @cached_property
    def _conftests(self) -> list[Module]:
        return [module for module in self._files.modules if stem_of(module.path) == "conftest"]


def _is_in_condition(function: Function, call: ast.AST) -> bool:
    """An `if` asks a question with the call, as in `if compare_versions(...)`."""
    tests = (node.test for node in syntax.statements(function.node.body) if isinstance(node, ast.If))
    return call in syntax.walk(*tests)


def _gives_an_answer(function: Function) -> bool:
    return any(
        isinstance(node, ast.Return) and not syntax.is_none(node.value) for node in syntax.statements(function.body)
    )


@remembered
def _telling_nodes(function: Function, roots: tuple[ast.AST, ...]) -> list[ast.AST]:
    """These nodes run, and are a check or may lead to one. Of a name that stands several times, one is enough."""
    found: dict[object, ast.AST] = {}
    for node in _run_by(function, roots):
        if type(node) is ast.Name or type(node) is ast.Attribute:
            found.setdefault(syntax.dotted(node) or node, node)
        elif type(node) is ast.Constant:
            if isinstance(node.value, str) and _NAME_OF_ASSERTION.fullmatch(node.value):
                found[node] = node
        elif type(node) is ast.Call or type(node) is ast.Assert or _raises_failure(node):
            found[node] = node
    return list(found.values())


def _run_by(function: Function, roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The result holds the nodes, and those of each nested function that they name. Defining one runs nothing."""
    nested: dict[str, list[ast.AST]] = {}
    for statement in syntax.statements(function.node.body):
        if isinstance(statement, syntax.Definition):
            nested.setdefault(statement.name, []).append(statement)
        elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
            nested.setdefault(syntax.last_name(statement.targets[0]), []).append(statement.value)
    if not nested:
        yield from syntax.walk_scope(*roots)
        return
    lambdas = {id(node) for nodes in nested.values() for node in nodes if isinstance(node, ast.Lambda)}
    pending = [root for root in roots if id(getattr(root, "value", None)) not in lambdas]
    for node in syntax.walk_scope(*pending):
        yield node
        named = [node.id] if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else []
        while named:
            for definition in nested.pop(named.pop(), []):
                yield from syntax.walk(definition)
                named += syntax.names_read(definition)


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
