"""`pytest.raises(E)` as a statement makes a context that nobody enters."""

import ast

from codemods.api import File, Finding
from codemods.transforms.dead_checks.purpose import has_pragma, is_watched
from codemods.transforms.dead_checks.shapes import last_name

# With this many arguments, each is still without the function to call.
_ARGUMENTS = {"raises": 1, "warns": 1, "assertRaises": 1, "assertWarns": 1}
_ARGUMENTS |= {"assertRaisesRegex": 2, "assertWarnsRegex": 2, "assertRaisesMessage": 2}


def unused_raises(file: File, statement: ast.Expr) -> Finding | None:
    call = statement.value
    if not isinstance(call, ast.Call) or _ARGUMENTS.get(name := last_name(call.func)) != len(call.args):
        return None
    if any(isinstance(item, ast.Starred) for item in call.args) or any(
        item.arg not in ("match", "msg") for item in call.keywords
    ):
        return None
    is_method = name.startswith("assert") and last_name(getattr(call.func, "value", None)) == "self"
    is_known = (
        not file.definition(call.func) if is_method else file.refers_to(call.func, "pytest.raises", "pytest.warns")
    )
    if not is_known or is_watched(file, statement) or has_pragma(file, statement):
        return None
    text = f"{name} is given no code to run, so it checks nothing. It needs `with`, or a function to call."
    return file.decline(statement, "unused-raises", text, suspect=True)
