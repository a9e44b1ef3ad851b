"""This module converts the assertion methods of one class, and says why each of the others stays."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from codemods.api import File, Operation
from codemods.transforms.pytest_asserts.code import NewCode
from codemods.transforms.pytest_asserts.comparisons import write_assert
from codemods.transforms.pytest_asserts.context import Context, Contexts
from codemods.transforms.pytest_asserts.expecting import caught_reads, write_block, write_manager
from codemods.transforms.pytest_asserts.methods import (
    ALIASES,
    EXPECTING,
    PARAMETERS,
    KeptError,
    argument_values,
    bind,
    last_name,
)
from codemods.transforms.pytest_asserts.receivers import Receiver, receiver_of
from codemods.transforms.pytest_asserts.runners import warnings_are_errors
from codemods.transforms.pytest_asserts.values import function_around, imports_any, only_describes, type_of

_BINDING = (ast.NamedExpr, ast.Yield, ast.YieldFrom)
_MAY_CATCH_FAILURE = Context.CATCHES_FAILURE | Context.CALLBACK


@dataclass
class Rewrite:
    """This is the new form of one call."""

    code: NewCode
    replaced: ast.expr | ast.stmt
    doubts: list[str]
    extra: list[Operation] = field(default_factory=list)
    reads: list[ast.Attribute] = field(default_factory=list)  # Each is a `caught.exception`.


class Conversion:
    def __init__(self, file: File, contexts: Contexts, methods: list[ast.Attribute]) -> None:
        self.file, self._contexts = file, contexts
        self.rewrites: dict[ast.Attribute, Rewrite] = {}
        self.kept: dict[ast.Attribute, KeptError] = {}
        for node in methods:
            try:
                if receiver := receiver_of(file, node):
                    self.rewrites[node] = self._rewrite(node, receiver)
            except KeptError as kept:
                self.kept[node] = kept
        while not self._build():
            pass

    def _build(self) -> bool:
        """This makes the operations. It returns False after it has dropped a call, which may affect the others."""
        reads = {read for rewrite in self.rewrites.values() for read in rewrite.reads}
        inner = {read: f"{self.file.code(read.value)}.value" for read in reads}
        replaced = {rewrite.replaced for rewrite in self.rewrites.values()}
        alone = {
            read: self.file.replace(read, inner[read])
            for read in reads
            if replaced.isdisjoint(self.file.ancestors(read))
        }
        self.operations = list(alone.values())
        count = len(self.rewrites)
        for node, rewrite in list(self.rewrites.items()):
            inside = {part: inner[part] for part in ast.walk(rewrite.replaced) if part in inner}
            own = [rewrite.code.replacing(rewrite.replaced, inside), *rewrite.extra]
            self.operations += own
            if kept := next(self._obstacles(rewrite, own, alone), None):
                self.kept[node] = kept
                del self.rewrites[node]
        return count == len(self.rewrites)

    def _obstacles(
        self, rewrite: Rewrite, own: list[Operation], alone: Mapping[ast.Attribute, Operation]
    ) -> Iterator[KeptError]:
        for operation in [*own, *(alone[read] for read in rewrite.reads if read in alone)]:
            if operation.decline:
                yield KeptError(operation.decline.reason, operation.decline.message)
        if not rewrite.reads:
            return
        name, function = self.file.code(rewrite.reads[0].value), function_around(self.file, rewrite.replaced)
        for item in (node for node in ast.walk(function or self.file.tree) if isinstance(node, ast.withitem)):
            is_same_name = isinstance(item.optional_vars, ast.Name) and item.optional_vars.id == name
            if is_same_name and getattr(item.context_expr, "func", None) not in self.rewrites:
                yield KeptError("context-is-used", f"`{name}` is also set by a call that stays.")

    def _rewrite(self, node: ast.Attribute, receiver: Receiver) -> Rewrite:
        file, method = self.file, ALIASES.get(node.attr, node.attr)
        call, holder, *_ = file.ancestors(node)
        if not isinstance(call, ast.Call) or call.func is not node:
            raise KeptError("used-as-value", f"{node.attr} is passed on or stored, and not called here.")
        is_manager = isinstance(holder, ast.withitem) and method in EXPECTING
        is_returned = isinstance(holder, ast.Return) and method not in EXPECTING and not receiver.has_own_runner
        if not (is_manager or is_returned or isinstance(holder, ast.Expr)):
            raise KeptError("used-as-value", f"{node.attr} is called inside an expression, where no statement can be.")
        if any(isinstance(part, _BINDING) for part in ast.walk(call)):
            raise KeptError("order", "An argument assigns or yields, which pytest's `assert` may do out of order.")
        if method not in EXPECTING and any(last_name(part) == "getrefcount" for part in ast.walk(call)):
            raise KeptError("no-exact-form", "pytest's `assert` holds references of its own, which would be counted.")
        assert isinstance(holder, ast.withitem | ast.stmt)
        code, context = NewCode(file, call), self._contexts.at(file, call)
        rewrite = Rewrite(code, call if isinstance(holder, ast.withitem) else holder, [receiver.doubt])
        if Context.READS_FAILURE in context:
            raise KeptError("caught", f"Other code expects this {node.attr} to fail, and looks at the failure.")
        if method in EXPECTING:
            self._expecting(rewrite, method, context, holder)
        elif method == "fail":
            _write_fail(code, is_caught=receiver.has_own_runner or bool(context & _MAY_CATCH_FAILURE))
        elif method == "skipTest":
            _convert_skip_test(code, receiver, context)
        else:
            write_assert(code, method)
            function = function_around(file, holder)
            if is_returned and function and holder is not function.body[-1]:
                code.lines.append("return")
        return rewrite

    def _expecting(self, rewrite: Rewrite, method: str, context: Context, holder: ast.AST) -> None:
        file = self.file
        if Context.CATCHES_FAILURE in context:
            raise KeptError("caught", f"Other code catches the failure of {method}, and would not catch pytest's.")
        if method.startswith("assertWarns"):
            if context & (Context.CATCHES | Context.RECORDS_WARNINGS):
                raise KeptError("caught", "pytest.warns treats an exception, and other warnings, in another way.")
            if place := warnings_are_errors(file):
                rewrite.doubts.append(f"pytest.warns passes other warnings on, and {place} makes errors of them.")
        if not isinstance(holder, ast.withitem):
            write_block(rewrite.code, method)
            return
        rewrite.reads = caught_reads(file, holder, method)
        if holder.optional_vars and method.startswith("assertRaises") and imports_any(file, "gc", "weakref"):
            rewrite.doubts.append("pytest.raises keeps the frames of the traceback; see that they need not be freed.")
        if message := write_manager(rewrite.code, method):
            block = file.ancestors(holder)[0]
            assert isinstance(block, ast.With | ast.AsyncWith)
            is_last = holder is block.items[-1] and method.startswith("assertRaises")
            if not is_last or not only_describes(message) or "BaseException" in file.code(rewrite.code.call):
                raise KeptError("message", f"pytest has no place for the message of {method}.")
            # pytest's documentation gives this form. The line is reached only if nothing was raised.
            rewrite.extra.append(
                file.insert_after(block.body[-1], "pytest.fail($M)", imports=["import pytest"], M=message)
            )


def _write_fail(code: NewCode, *, is_caught: bool) -> None:
    message = "".join(map(code.hole, bind(code.call, PARAMETERS["fail"]).values()))
    if is_caught or any(type_of(code.file, node) != "str" for node in argument_values(code.call)):
        code.lines.append(f"raise {code.builtin('AssertionError')}({message})")
    else:
        code.lines.append(f"{code.imported('pytest.fail')}({message})")


def _convert_skip_test(code: NewCode, receiver: Receiver, context: Context) -> None:
    if receiver.has_own_runner:
        raise KeptError("own-runner", "The framework's own runner would take pytest.skip for an error.")
    if context & (Context.CATCHES_SKIP | Context.CALLBACK):  # pytest knows this exception too.
        reason = code.hole(bind(code.call, PARAMETERS["skipTest"])["reason"])
        code.lines.append(f"raise {code.imported('unittest.SkipTest')}({reason})")
    elif context & (Context.EXPECTS_FAILURE | Context.SUBTEST):
        raise KeptError("caught", "Under `subTest` or `expectedFailure`, pytest.skip has another outcome.")
    else:
        write_pytest_skip(code)


def write_pytest_skip(code: NewCode) -> None:
    reason = code.as_text(bind(code.call, PARAMETERS["skipTest"])["reason"])
    code.lines.append(f"{code.imported('pytest.skip')}({reason})")
