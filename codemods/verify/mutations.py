"""A mutant is a library file with one small fault put into it."""

import ast
import copy
import difflib
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from codemods.workspace.snapshot import Snapshot
from codemods.workspace.source import SourceFile, Span, UnreadableError

_OPPOSITES: list[tuple[type, type]] = [
    *((ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.FloorDiv, ast.Mod), (ast.And, ast.Or)),
    *((ast.Eq, ast.NotEq), (ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Is, ast.IsNot), (ast.In, ast.NotIn)),
]
_SWAPS = dict(_OPPOSITES) | {right: left for left, right in _OPPOSITES}


class _Fault(NamedTuple):
    node: ast.expr | ast.stmt
    wrong: ast.AST  # This takes the node's place.


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int  # A test that covers this line may notice it.
    original: SourceFile
    mutated: SourceFile

    @property
    def diff(self) -> str:
        old, new = (source.text.splitlines() for source in (self.original, self.mutated))
        return "\n".join(difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", n=1, lineterm=""))


def _with_field(node: ast.expr | ast.stmt, field: str, value: object) -> _Fault:
    wrong = copy.copy(node)
    setattr(wrong, field, value)
    return _Fault(node, wrong)


def _faults_at(node: ast.AST) -> Iterator[_Fault]:
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in _SWAPS:
            yield _with_field(node, "op", _SWAPS[type(op)]())
        case ast.Compare(ops=[op]) if type(op) in _SWAPS:
            yield _with_field(node, "ops", [_SWAPS[type(op)]()])
        case ast.Constant(value=bool(value)):
            yield _with_field(node, "value", not value)
        case ast.Constant(value=int(value) | float(value)):
            yield _with_field(node, "value", value + 1)
        case ast.Constant(value=str(value)):
            yield _with_field(node, "value", f"X{value}")
        case ast.Return(value=value) if value and not isinstance(value, ast.Constant):
            yield _with_field(node, "value", ast.Constant(None))
        case ast.If(test=test) | ast.IfExp(test=test):
            yield _Fault(test, ast.UnaryOp(ast.Not(), test))


def _faults_in(node: ast.AST, *, in_function: bool = False) -> Iterator[_Fault]:
    """Faults go only into the bodies of functions, since no single test covers what runs on import."""
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_text or isinstance(node, ast.JoinedStr | ast.pattern):
        return
    if in_function:
        yield from _faults_at(node)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        for statement in node.body:
            yield from _faults_in(statement, in_function=True)
    else:
        for child in ast.iter_child_nodes(node):
            if child is not getattr(node, "annotation", None):
                yield from _faults_in(child, in_function=in_function)


def _mutated(source: SourceFile, fault: _Fault) -> SourceFile:
    """The wrong code gets parentheses only where it would mean something else without them."""
    node, wrong = fault

    def with_text(text: str) -> SourceFile:
        return source.splice([Span(source.start(node), source.end(node), text)])

    plain = with_text(ast.unparse(wrong))
    if isinstance(node, ast.stmt):
        return plain
    bracketed = with_text(f"({ast.unparse(wrong)})")
    try:
        return plain if ast.dump(plain.parse()) == ast.dump(bracketed.parse()) else bracketed
    except UnreadableError:
        return bracketed


def choose_mutants(snapshot: Snapshot, covered: Mapping[str, set[int]], count: int, seed: int = 0) -> list[Mutant]:
    """The same files and lines always give the same mutants."""
    options: list[tuple[SourceFile, _Fault]] = []
    for path in sorted(covered):
        try:
            source = snapshot.source(path)
            options += [(source, fault) for fault in _faults_in(source.parse()) if fault.node.lineno in covered[path]]
        except (UnreadableError, RecursionError):
            continue
    random.Random(seed).shuffle(options)
    mutants: list[Mutant] = []
    for source, fault in options:
        if len(mutants) == count:
            break
        try:
            mutated = _mutated(source, fault)
            mutated.check_compiles()
        except (UnreadableError, UnicodeError):
            continue
        mutants.append(Mutant(source.path, fault.node.lineno, source, mutated))
    return mutants
