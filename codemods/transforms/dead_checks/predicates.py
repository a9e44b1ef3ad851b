"""A function that only answers yes or no is called, and nobody looks at the answer."""

import ast
import re
from collections.abc import Iterator

from codemods.api import Definition, File, Finding
from codemods.transforms.dead_checks.assertions import asserted
from codemods.transforms.dead_checks.purpose import is_dropped_on_purpose
from codemods.transforms.dead_checks.shapes import (
    FunctionNode,
    TruthCheck,
    called_name,
    is_check,
    is_truth_value,
    last_name,
    names_in,
    root_of,
    sounds_like_question,
)

_KNOWN = {
    *("builtins.isinstance", "builtins.issubclass", "builtins.hasattr", "builtins.callable", "math.isclose"),
    *("math.isnan", "math.isinf", "math.isfinite", "os.path.exists", "os.path.isfile", "os.path.isdir"),
    *("torch.allclose", "torch.equal", "torch.is_tensor", "numpy.ma.allclose", "numpy.ma.allequal"),
    *(
        f"{library}.{name}"
        for library in ("numpy", "jax.numpy", "cupy")
        for name in ("allclose", "array_equal", "array_equiv", "issubdtype", "isscalar", "shares_memory")
    ),
}
# These give an array, or an object to compare with, so that a bare `assert` would not do.
_NEED_MORE = {"numpy.isclose", "numpy.equal", "jax.numpy.isclose", "torch.isclose", "torch.eq", "pytest.approx"}
# These methods answer yes or no in every library that has them.
_METHODS = {"allclose", "equals", "startswith", "endswith", "issubset", "issuperset", "isdisjoint", "is_file", "is_dir"}
_KNOWN_NAMES = {name.rpartition(".")[2] for name in _KNOWN | _NEED_MORE} | _METHODS | {"all", "any"}
# A call of one of these changes nothing that a test could see.
_READS = re.compile(
    "len|abs|min|max|sum|sorted|reversed|list|tuple|set|frozenset|dict|str|int|float|bool|type|zip|range|enumerate|round"
    "|getattr|keys|values|items|get|lower|upper|strip|split|count|(full)?match|search|print"
)


def dropped_predicates(
    file: File, calls: list[tuple[ast.Expr, ast.Call]], checks: list[TruthCheck]
) -> Iterator[Finding]:
    asserted_here = {called_name(check.subject) for check in checks}
    for statement, call in calls:
        name = last_name(call.func)
        if name.startswith("assert"):
            continue
        is_likely = name in _KNOWN_NAMES or name in asserted_here or sounds_like_question(name)
        if not is_likely and not (isinstance(call.func, ast.Name) and call.args and name != "print"):
            continue
        if name in _KNOWN_NAMES and file.qualified_name(call.func) in _NEED_MORE:
            if not is_dropped_on_purpose(file, statement) and not any(item.arg == "out" for item in call.keywords):
                text = f"The result of {name} is dropped, so this checks nothing."
                yield file.decline(statement, "unclear-intent", text, suspect=True)
        elif _is_predicate(file, call) and not is_dropped_on_purpose(file, statement):
            yield _finding(file, statement, call)


def _finding(file: File, statement: ast.Expr, call: ast.Call) -> Finding:
    name, definition = last_name(call.func), file.definition(call.func)
    returns = (node for node in ast.walk(definition.node) if isinstance(node, ast.Return)) if definition else ()
    if definition and any(
        definition.file.refers_to(getattr(node.value, "func", node), *_NEED_MORE) for node in returns
    ):
        text = f"The result of {name} is dropped, so this checks nothing. That result may be an array."
        return file.decline(statement, "compares-arrays", text, suspect=True)
    title = f"Assert the result of {name}, which is dropped"
    return file.change(statement, title, asserted(file, statement, call), kind="predicate")


def _is_predicate(file: File, call: ast.Call) -> bool:
    name = last_name(call.func)
    if name in _KNOWN_NAMES and file.qualified_name(call.func) in _KNOWN:
        return True
    if definition := file.definition(call.func):
        return _is_own_predicate(definition)
    if name in ("all", "any"):
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        subject = call.args[0] if call.args else receiver
        return len(call.args) < 2 and not call.keywords and _compares(getattr(subject, "elt", subject))
    return name in _METHODS and isinstance(call.func, ast.Attribute) and last_name(call.func.value) != "self"


def _compares(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Compare) or called_name(node) in _KNOWN_NAMES


def _is_own_predicate(definition: Definition) -> bool:
    function = definition.node
    if not isinstance(function, ast.FunctionDef) or definition.is_fixture or definition.is_test:
        return False
    if not isinstance(function.body[-1], ast.Return | ast.If | ast.Try):
        return False
    nodes = list(_own_nodes(function))
    answers = [node.value for node in nodes if isinstance(node, ast.Return)]
    if (
        not answers
        or None in answers
        or any(isinstance(node, ast.Yield | ast.YieldFrom) or is_check(node) for node in nodes)
    ):
        return False
    if (
        all(isinstance(answer, ast.Constant) for answer in answers)
        and len(set(map(ast.unparse, filter(None, answers)))) < 2
    ):
        return False  # It has one answer, and so raises where it is not content.
    is_question = sounds_like_question(definition.name)
    if (
        all(map(is_truth_value, answers))
        and _only_reads(function, nodes, may_raise=is_question)
        and not definition.makes_checks
    ):
        return True
    return is_question and _only_reads(function, nodes, may_raise=True) and _is_asserted(definition)


def _own_nodes(function: ast.FunctionDef) -> Iterator[ast.AST]:
    pending: list[ast.AST] = list(function.body)
    for node in pending:
        yield node
        if not isinstance(node, FunctionNode | ast.ClassDef):
            pending += ast.iter_child_nodes(node)


def _only_reads(function: ast.FunctionDef, nodes: list[ast.AST], *, may_raise: bool) -> bool:
    """It changes nothing but its own locals. One that is not named like a question may call little, and not raise."""
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own -= {item.arg for item in ast.walk(function.args) if isinstance(item, ast.arg)}
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal | ast.Await):
            return False
        is_stored = isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
        is_dropped = (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and called_name(node.value) != "print"
        )
        if (is_stored or is_dropped) and not names_in(root_of(vars(node)["value"])) <= own:
            return False
        if not may_raise and (isinstance(node, ast.Raise | ast.With | ast.Try) or _may_act(node)):
            return False
    return True


def _may_act(node: ast.AST) -> bool:
    name = called_name(node)
    return isinstance(node, ast.Call) and not sounds_like_question(name) and not _READS.fullmatch(name)


def _is_asserted(definition: Definition) -> bool:
    """Some test asserts its result."""
    for use in definition.uses():
        call, *around = use.file.ancestors(use.node)
        if isinstance(call, ast.Call) and call.func is use.node:
            holder = next(node for node in around if not isinstance(node, ast.UnaryOp))
            if isinstance(holder, ast.Assert) or called_name(holder) in ("assertTrue", "assertFalse", "assert_"):
                return True
    return False
