"""A slot is a place in a function where a tolerance is given, or could be."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from codemods.index import syntax
from codemods.index.definitions import defaults_of
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Import, Module
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.index.tolerances import table
from codemods.index.tolerances.bounds import is_bound, is_number
from codemods.index.tolerances.table import BOUND, Signature, Tolerance

_ORDERINGS = ("assertLess", "assertLessEqual", "assertGreater", "assertGreaterEqual")


@dataclass(frozen=True, eq=False)
class Slot:
    kind: str  # This is `atol`, `places`, BOUND or the like. A helper has the kind of the comparison in it.
    keyword: str  # The call uses this name for it.
    site: ast.Call | ast.Compare
    node: ast.expr | None  # This is None where the tolerance is left out.
    default: str | None = None
    helper: Function | None = None
    signature: Signature = ()

    @property
    def is_literal(self) -> bool:
        return is_number(self.node)

    @property
    def is_open(self) -> bool:
        """It is left out, and no other argument can be giving it."""
        arguments = [*getattr(self.site, "args", ()), *getattr(self.site, "keywords", ())]
        if self.node or any(isinstance(item, ast.Starred) or getattr(item, "arg", "") is None for item in arguments):
            return False
        has_unknown_position = any(item.name == self.kind and item.position is None for item in self.signature)
        return not has_unknown_position or len(getattr(self.site, "args", ())) <= 2

    @property
    def holder(self) -> ast.AST | None:
        """This is the argument that gives it."""
        return next((item for item in getattr(self.site, "keywords", ()) if item.value is self.node), self.node)


@remembered
def tolerances(project: Project) -> "Tolerances":
    return Tolerances(project)


class Tolerances:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._slots: dict[Function, list[Slot]] = {}

    def slots(self, function: Function) -> list[Slot]:
        """Every tolerance of a comparison has a slot, stated or not. They come in source order."""
        if function not in self._slots:
            self._slots[function] = []  # This ends recursion.
            self._slots[function] = self._find(function)
        return self._slots[function]

    def _find(self, function: Function) -> list[Slot]:
        sites = _sites(function, self._project.settings.tolerance_keywords)
        known = _names_of_test_code(self._project, function.module)
        found = [slot for node, root in sites if not root or root in known for slot in self._slots_at(function, node)]
        # Decorators and defaults are evaluated where there is no `self` and no parameter.
        start = syntax.position(function.node.body[0])
        found = [slot for slot in found if syntax.position(slot.site) >= start]
        return sorted(found, key=lambda slot: syntax.position(slot.site))

    def callee(self, function: Function, call: ast.Call, cls: Class | None = None) -> Function | None:
        """The call reaches this function of the project when the method runs on `cls`."""
        project, head, owner = self._project, call.func, function.owner
        target: object = None
        if isinstance(head, ast.Attribute) and owner and (kind := receiver_kind(function, head.value)):
            if cls and owner in project.hierarchy.lineage(cls):
                target = project.hierarchy.find(cls, head.attr, owner if kind == "super" else None)
            else:
                target = next(iter(project.hierarchy.dispatch(owner, head.attr, through_super=kind == "super")), None)
        elif _may_compare(syntax.last_name(head)) or self._is_in_test_code(function, head):
            target = project.names.resolve(function, head)
        return target if isinstance(target, Function) else None

    def _is_in_test_code(self, function: Function, head: ast.expr) -> bool:
        """This spares parsing the library for every call into it."""
        return _root_of(head) in _names_of_test_code(self._project, function.module)

    def parameters(self, function: Function) -> dict[str, Slot]:
        """These parameters flow into a tolerance, and each comes with the first that it reaches."""
        return parameters_of(function, self.slots(function))

    def _slots_at(self, function: Function, node: ast.Call | ast.Assert) -> Iterator[Slot]:
        if isinstance(node, ast.Assert):
            yield from _bounds_in(function, node.test)
            return
        name = syntax.last_name(node.func)
        if helper := self.callee(function, node):
            yield from self._helper_slots(function, node, helper)
        elif name == "assertTrue" and node.args:
            yield from _bounds_in(function, node.args[0])
        elif name in _ORDERINGS and len(node.args) > 1:
            value, limit = node.args[:2] if "Less" in name else node.args[1::-1]
            yield from [Slot(BOUND, "", node, limit)] if is_bound(function, value, limit) else []
        elif signature := self._signature(function, node, name):
            for item in signature:
                given = syntax.argument(node, item.position, item.name)
                yield Slot(item.name, item.name, node, given, item.default, signature=signature)
        for keyword in node.keywords:
            if keyword.arg in self._project.settings.tolerance_keywords and not (
                helper and keyword.arg in self.parameters(helper)
            ):
                yield Slot(keyword.arg, keyword.arg, node, keyword.value)

    def _signature(self, function: Function, call: ast.Call, name: str) -> Signature:
        if name in table.METHODS:
            owners = self._project.hierarchy.descendants(function.owner) if function.owner else []
            bases = {base for cls in owners for base in self._project.hierarchy.unresolved_bases(cls)}
            is_on_self = isinstance(call.func, ast.Attribute) and receiver_kind(function, call.func.value)
            return table.method_signature(name, bases if is_on_self else {"an unknown object"})
        is_alias = isinstance(call.func, ast.Name) and _is_alias(function, name)
        qualified = self._project.names.qualified(function, call.func) if _may_compare(name) or is_alias else ""
        signature = table.FUNCTIONS.get(qualified.replace("pandas._testing", "pandas.testing"), ())
        if signature and self._project.uses.is_patched(qualified.rpartition(".")[2]):  # It may have other defaults.
            return tuple(replace(item, default=None) for item in signature)
        return signature

    def _helper_slots(self, function: Function, call: ast.Call, helper: Function) -> Iterator[Slot]:
        arguments = helper.node.args
        if len(helper.parameters) <= bool(helper.receiver):
            return
        positional = [item.arg for item in syntax.positional_parameters(arguments)]
        takes_self = isinstance(call.func, ast.Attribute) and (
            receiver_kind(function, call.func.value) or helper.is_decorated("classmethod")
        )
        positional = positional[1:] if helper.receiver and takes_self else positional
        for name, inner in self.parameters(helper).items():
            default = defaults_of(helper).get(name)
            is_known = isinstance(default, ast.Constant) and self._is_the_only_default(function, call, helper, name)
            written = helper.module.source.segment(default) if default and is_known else None
            given = syntax.argument(call, positional.index(name) if name in positional else None, name)
            yield Slot(inner.kind, name, call, given, written, helper)
        if arguments.kwarg:
            yield from self._forwarded_slots(function, call, helper)

    def _forwarded_slots(self, function: Function, call: ast.Call, helper: Function) -> Iterator[Slot]:
        """A helper such as `def close(a, b, **kwargs)` takes what its comparisons leave out."""
        reads = {helper.parents[node] for node in helper.name_nodes if node.id == helper.parameters[-1]}
        unpackings = {node for node in reads if isinstance(node, ast.keyword) and node.arg is None}
        by_keyword: dict[str, list[Slot]] = {}
        for inner in self.slots(helper):
            passes_on = not unpackings.isdisjoint(getattr(inner.site, "keywords", ()))
            if passes_on and inner.node is None and inner.keyword not in helper.parameters:
                by_keyword.setdefault(inner.keyword, []).append(inner)
        for keyword, inners in by_keyword.items():
            # Any other use of the keywords, such as `kwargs.setdefault("atol", 1e-3)`, may give it another default.
            is_only_passed_on = len(inners) == len(reads) and len(self._versions(function, call, helper)) == 1
            default = inners[0].default if is_only_passed_on and len({item.default for item in inners}) == 1 else None
            # Behind `*args`, a positional argument may be the tolerance.
            signature = (Tolerance(inners[0].kind, None, default),) if helper.node.args.vararg else ()
            given = syntax.argument(call, None, keyword)
            yield Slot(inners[0].kind, keyword, call, given, default, signature=signature)

    def _is_the_only_default(self, function: Function, call: ast.Call, helper: Function, name: str) -> bool:
        versions = self._versions(function, call, helper)
        defaults = (defaults_of(item).get(name) if isinstance(item, Function) else None for item in versions)
        return len(set(map(syntax.structure, defaults))) == 1

    def _versions(self, function: Function, call: ast.Call, helper: Function) -> Sequence[object]:
        """The call may reach an override of the helper instead, or the `TestCase` method that the helper replaces."""
        if not (function.owner and isinstance(call.func, ast.Attribute) and receiver_kind(function, call.func.value)):
            return [helper]
        hierarchy = self._project.hierarchy
        if helper.name in table.METHODS and not hierarchy.find(function.owner, helper.name):
            return [helper, None]
        return hierarchy.dispatch(function.owner, helper.name)

    @cached_property
    def bound_name(self) -> str:
        """The project uses this name for a parameter that is a plain bound."""
        names = Counter(
            name
            for module in self._project.suite.test_code
            for function in module.all_functions
            for name in function.parameters
            if re.search(r"max_(diff|err)|^tol(erance)?$", name)
        )
        return names.most_common(1)[0][0] if names else "tolerance"


@remembered
def _sites(function: Function, keywords: tuple[str, ...]) -> list[tuple[ast.Call | ast.Assert, str]]:
    """These nodes may have a tolerance. A call that comes with a name has one only if the name is of test code."""
    sites: list[tuple[ast.Call | ast.Assert, str]] = []
    for node in function.nodes:
        if type(node) is ast.Assert:
            sites.append((node, ""))
        elif type(node) is ast.Call:
            head, name = node.func, syntax.last_name(node.func)
            if (
                _may_compare(name)
                or name.startswith("assert")
                or (receiver_kind(function, head.value) if type(head) is ast.Attribute else _is_alias(function, name))
                or (keywords and any(item.arg in keywords for item in node.keywords))
            ):
                sites.append((node, ""))
            elif (root := _root_of(head)) in function.module.bindings:
                sites.append((node, root))
    return sites


def _root_of(node: ast.expr) -> str:
    while type(node) is ast.Attribute:
        node = node.value
    return node.id if type(node) is ast.Name else ""


def _is_alias(function: Function, name: str) -> bool:
    """A comparison may be imported under another name."""
    return _may_compare(getattr(function.module.own(name), "member", "") or "")


@remembered
def _names_of_test_code(project: Project, module: Module) -> set[str]:
    return {
        name
        for name in module.bindings
        if isinstance(target := module.own(name), Function | Class)
        or (isinstance(target, Import) and project.files.is_parsed(project.names.location(module, target) or ""))
    }


@cache
def _may_compare(name: str) -> bool:
    return bool(re.search(r"close|approx|almost|_near|_equal$|^assert_|^check_|^compare", name, re.IGNORECASE))


def parameters_of(function: Function, slots: list[Slot]) -> dict[str, Slot]:
    found: dict[str, Slot] = {}
    for slot in slots:
        for name in parameters_in(function, slot.node):
            found.setdefault(name, slot)
    return found


def parameters_in(function: Function, node: ast.expr | None) -> list[str]:
    """Both `atol` and `default if atol is None else atol` give the parameter `atol` a say."""
    if isinstance(node, ast.IfExp):
        return list(dict.fromkeys([*parameters_in(function, node.body), *parameters_in(function, node.orelse)]))
    if isinstance(node, ast.BoolOp):
        return parameters_in(function, node.values[0])
    name = node.id if isinstance(node, ast.Name) else None
    return [name] if name and name in function.parameters and name != function.receiver else []


@remembered
def _bounds_in(function: Function, test: ast.expr) -> list[Slot]:
    found = []
    for node in syntax.walk(test):
        if (
            isinstance(node, ast.Compare)
            and len(node.ops) == 1
            and isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        ):
            sides = (node.left, node.comparators[0])
            value, limit = sides if isinstance(node.ops[0], ast.Lt | ast.LtE) else sides[::-1]
            if is_bound(function, value, limit):
                found.append(Slot(BOUND, "", node, limit))
    return found
