"""A check stands after the call that raises, inside `raises` or `assertRaises`, and so never runs."""

import ast
import re
from collections.abc import Iterator

from codemods.api import File, Finding, Operation
from codemods.transforms.dead_checks.purpose import has_pragma
from codemods.transforms.dead_checks.shapes import bound_by, called_name, is_check, last_name, names_in

_RAISES = {"raises", "assertRaises", "assertRaisesRegex", "assertRaisesRegexp", "assertRaisesMessage"}
_OF_EXCEPTION_INFO = {"value", "type", "typename", "tb", "traceback", "match", "errisinstance", "exconly", "getrepr"}
_PLAIN_CHECK = re.compile(
    r"assert(Not)?(Equal|In|Is|IsNot|IsNone|IsNotNone|True|False|IsInstance|Greater|Less)(Equal)?"
    r"|assert_(not_|any_|has_)?(call|await)\w*"
)
_HARMLESS_CALLS = {"len", "str", "repr", "isinstance", "type", "call", "exists", "getvalue", "readouterr"}


def after_raise(file: File, block: ast.With) -> Finding | None:
    item = next((item for item in block.items if called_name(item.context_expr) in _RAISES), None)
    if not item or not isinstance(item.context_expr, ast.Call) or not item.context_expr.args:
        return None
    body = block.body
    while isinstance(body[-1], ast.With) and not re.search(
        "(?i)raises|warns", called_name(body[-1].items[0].context_expr)
    ):
        body = body[-1].body
    if len(body) < 2:
        return None
    caught = item.optional_vars.id if isinstance(item.optional_vars, ast.Name) else ""
    dead = _dead_end(body, caught, ast.unparse(item.context_expr.args[0]))
    if not any(is_check(node) for statement in dead for node in ast.walk(statement)) or has_pragma(file, dead[0]):
        return None
    is_pytest = called_name(item.context_expr) == "raises"
    if is_pytest and not file.refers_to(item.context_expr.func, "pytest.raises"):
        return None
    is_in_other_context = body is not block.body or (len(block.items) > 1 and caught not in names_in(dead[0]))
    if is_in_other_context or names_in(*dead) & bound_by(body[: body.index(dead[0])]):
        text = "This check never runs, because the code above it raises."
        return file.decline(dead[0], "never-reached", text, suspect=True)
    edits = [file.move_out(dead[0]), *_exception_reads(file, dead, caught, is_pytest)]
    return file.change(
        dead[0], "Move the check below the block, since the code above it raises", *edits, kind="after-raise"
    )


def _dead_end(body: list[ast.stmt], caught: str, error: str) -> list[ast.stmt]:
    """The result holds the last statements, if they are checks and cannot be what was meant to raise."""
    tails = (body[index:] for index in range(len(body)))
    tail = next((tail for tail in tails if caught in names_in(tail[0]) or _checks_output(tail, error)), [])
    reading = len(body) - len(tail)
    if reading < len(body) and (caught in bound_by(body) or hasattr(body[reading], "body")):
        return []
    start = reading
    while start:
        previous = body[start - 1]
        is_dead_check = _cannot_raise(previous, error) and not names_in(previous) & bound_by(body[: start - 1])
        if not is_dead_check and not (reading < len(body) and _only_names_a_text(previous)):
            break
        start -= 1
    if not start or (start < reading == len(body) and not _may_be_the_cause(body[start - 1])):
        return []
    return body[start:]


def _checks_output(statements: list[ast.stmt], error: str) -> bool:
    """The first statement takes what pytest has captured, and the others only check it."""
    first, *checks = statements
    if not isinstance(first, ast.Assign) or not checks:
        return False
    calls = [called_name(node) for node in ast.walk(first) if isinstance(node, ast.Call)]
    return calls == ["readouterr"] and all(_cannot_raise(check, error) for check in checks)


def _only_names_a_text(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name()], ast.Constant(str())):
            return True
    return False


def _may_be_the_cause(statement: ast.stmt) -> bool:
    """After an assignment to an attribute, a check often says what would hold if it had been allowed."""
    if isinstance(statement, ast.Assign) and not isinstance(statement.targets[0], ast.Name):
        return False
    return not is_check(statement) and any(isinstance(node, ast.Call | ast.Raise) for node in ast.walk(statement))


def _cannot_raise(statement: ast.stmt, error: str) -> bool:
    """The statement is a check, and nothing in it can raise the error that is expected."""
    if (
        not is_check(statement)
        or not re.search(r"[A-Z]", error)
        or re.search(r"Assert|[fF]ail|\b(Base)?Exception\b", error)
    ):
        return False
    check = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(check, ast.Call) and not _PLAIN_CHECK.fullmatch(called_name(check)):
        return False
    if called_name(check).startswith("assert_"):
        return True
    subjects = [statement.test] if isinstance(statement, ast.Assert) else getattr(check, "args", [])[:2]
    if not names_in(*subjects):
        return False  # `assert False` marks a line that must not be reached.
    if "TypeError" in error and not any(last_name(node).startswith("call") for node in ast.walk(statement)):
        return False
    for node in (node for subject in subjects for node in ast.walk(subject)):
        if isinstance(node, ast.Call) and called_name(node) not in _HARMLESS_CALLS:
            return False
        if isinstance(node, ast.BinOp | ast.Await | ast.comprehension):
            return False
        if isinstance(node, ast.Subscript) and re.search("Key|Index|Lookup", error):
            return False
        if isinstance(node, ast.Attribute) and re.search("Attribute|DoesNotExist", error):
            return False
    return True


def _exception_reads(file: File, dead: list[ast.stmt], caught: str, is_pytest: bool) -> Iterator[Operation]:
    """Code that never ran often takes the context for the exception itself."""
    own, other = ("value", "exception") if is_pytest else ("exception", "value")
    for node in (node for statement in dead for node in ast.walk(statement)):
        if isinstance(node, ast.Name) and node.id == caught:
            parent = file.ancestors(node)[0]
            attribute = last_name(parent) if isinstance(parent, ast.Attribute) else ""
            if isinstance(parent, ast.Attribute) and attribute == other:
                yield file.replace(parent, f"$A.{own}", A=node)
            elif isinstance(parent, ast.Attribute) and attribute == "msg":
                yield file.replace(parent, f"str($A.{own})", A=node)
            elif attribute != own and not (is_pytest and attribute in _OF_EXCEPTION_INFO):
                yield file.replace(node, f"$A.{own}", A=node)
