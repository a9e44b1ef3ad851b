"""These are unittest's assertion methods, with their parameters."""

import ast

_SIGNATURES = {
    "expr msg": "assertTrue assertFalse",
    "obj msg": "assertIsNone assertIsNotNone",
    "first second msg": "assertEqual assertNotEqual assertCountEqual assertMultiLineEqual",
    "a b msg": "assertLess assertLessEqual assertGreater assertGreaterEqual",
    "expr1 expr2 msg": "assertIs assertIsNot",
    "member container msg": "assertIn assertNotIn",
    "obj cls msg": "assertIsInstance assertNotIsInstance",
    "cls superclass msg": "assertIsSubclass assertNotIsSubclass",
    "obj name msg": "assertHasAttr assertNotHasAttr",
    "s prefix msg": "assertStartsWith assertNotStartsWith",
    "s suffix msg": "assertEndsWith assertNotEndsWith",
    "first second places msg delta": "assertAlmostEqual assertNotAlmostEqual",
    "text expected_regex msg": "assertRegex",
    "text unexpected_regex msg": "assertNotRegex",
    "list1 list2 msg": "assertListEqual",
    "tuple1 tuple2 msg": "assertTupleEqual",
    "set1 set2 msg": "assertSetEqual",
    "d1 d2 msg": "assertDictEqual",
    "seq1 seq2 msg": "assertSequenceEqual",
    "subset dictionary msg": "assertDictContainsSubset",
    "msg": "fail",
    "reason": "skipTest",
}
PARAMETERS = {name: signature.split() for signature, names in _SIGNATURES.items() for name in names.split()}
EXPECTING = frozenset({"assertRaises", "assertRaisesRegex", "assertWarns", "assertWarnsRegex"})
# Python 3.12 removed these spellings.
ALIASES = {
    "assert_": "assertTrue",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertEquals": "assertEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assertNotEquals": "assertNotEqual",
    "assertNotRegexpMatches": "assertNotRegex",
    "assertRaisesRegexp": "assertRaisesRegex",
    "assertRegexpMatches": "assertRegex",
    "failIf": "assertFalse",
    "failIfAlmostEqual": "assertNotAlmostEqual",
    "failIfEqual": "assertNotEqual",
    "failUnless": "assertTrue",
    "failUnlessAlmostEqual": "assertAlmostEqual",
    "failUnlessEqual": "assertEqual",
    "failUnlessRaises": "assertRaises",
}
METHODS = frozenset({*PARAMETERS, *EXPECTING, *ALIASES})
_OPTIONAL = {"msg", "places", "delta"}


class KeptError(Exception):
    """The code has no exact form under pytest, and stays as it is."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


def callee(node: ast.expr) -> ast.expr:
    """The result is `a.b` for `a.b()` and for `a.b`, since a decorator may have either form."""
    return node.func if isinstance(node, ast.Call) else node


def argument_values(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def last_name(node: ast.AST | None) -> str:
    """The result is `c` for `a.b.c` and for `a.b.c()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def bind(call: ast.Call, parameters: list[str], optional: set[str] = _OPTIONAL) -> dict[str, ast.expr]:
    """The result has each argument under its parameter's name, in source order. An optional None is left out."""
    arguments = dict(zip(parameters, call.args, strict=False))
    arguments.update((keyword.arg or "**", keyword.value) for keyword in call.keywords)
    is_unpacked = any(isinstance(node, ast.Starred) for node in call.args)
    fits = set(parameters) - optional <= arguments.keys() <= set(parameters)
    if is_unpacked or not fits or len(arguments) != len(call.args) + len(call.keywords):
        raise KeptError("arguments", f"The arguments of {last_name(call)} are unpacked, or are not those of unittest.")
    return {
        name: node
        for name, node in arguments.items()
        if not (name in optional and isinstance(node, ast.Constant) and node.value is None)
    }
