"""This says a skip's condition in words, and adds no fact that the condition does not hold."""

import ast
import re
from collections.abc import Sequence, Sized

from codemods.index import syntax
from codemods.index.conditions import simplified, split_condition
from codemods.index.flow import Condition
from codemods.index.module import Function

_PLATFORMS = {
    **dict.fromkeys(["win32", "win", "nt", "windows"], "Windows"),
    **dict.fromkeys(["darwin", "macos", "osx", "mac"], "macOS"),
    "linux": "Linux",
    "posix": "POSIX",
    "cygwin": "Cygwin",
    "pypy": "PyPy",
    "cpython": "CPython",
}
_PLATFORM_FACTS = ("sys.platform", "os.name", "platform.system()", "platform.python_implementation()")
_FEATURE = re.compile(r"(?i)_*(?:(?:has|have)_(\w+?)(?:_installed)?|(?:is_)?(\w+?)_(?:is_)?(?:available|installed))")
_ABSENCE = re.compile(r"_*(?:no|missing)_([a-z\d]+)")  # One in capitals is more often a user's switch.
_SUPPORT = re.compile(r"(?i)_*supports?_(\w+)|(\w+)_support(?:ed)?")
_SWITCH = re.compile(r"(?i)^_*(is|can|should|do|use|test|check|run|allow|enable|with)s?_|(ed|able|ready)$")
_ACRONYMS = {"cuda", "gpu", "mps", "xpu", "ssl"}
_ORDERINGS = {ast.Lt: "below", ast.LtE: "at most", ast.Gt: "above", ast.GtE: "at least"}
_VERBS = {ast.Eq: "is", ast.NotEq: "is not", ast.Is: "is", ast.IsNot: "is not"}


def condition_in_words(function: Function, conditions: list[Condition], values: Sequence[object] = ()) -> str:
    """Where the one condition reads a switch, `values` are those that the classes give it."""
    parts = [simplified(part) for condition in conditions for part in split_condition(condition, any_of=False)]
    if len(parts) > 1:
        needs = [_requirement(function, part) for part in parts]
        if all(needs):
            return f"requires {' or '.join(filter(None, needs))}"
        return f"does not run when {' and '.join(_clause(function, part, is_nested=True) for part in parts)}"
    if platform := _platform(parts[0]):
        name, is_on_it = platform
        return f"does not run on {name}" if is_on_it else f"requires {name}"
    alternatives = [simplified(part) for part in split_condition(parts[0], any_of=True)]
    needs = [_requirement(function, part) for part in alternatives]
    if all(needs):
        return f"requires {' and '.join(filter(None, needs))}"
    others = [part for part, need in zip(alternatives, needs, strict=True) if not need]
    if len(others) == 1 and _platform(others[0]):
        return f"requires {' and '.join(filter(None, needs))}, and {condition_in_words(function, others)}"
    is_flag = len(alternatives) == 1 and not isinstance(parts[0].test, ast.Compare)
    if is_flag and (unwanted := _requirement(function, Condition(parts[0].test, not parts[0].holds))):
        return f"runs only without {unwanted}"
    if subject := _named_subject(parts[0]):
        name, is_that_one = subject
        return f"does not run for {name}" if is_that_one else f"runs only for {name}"
    clause = _clause(function, parts[0], values)
    if len(alternatives) == 1 and clause.count(" is not ") == 1:  # Two negations would be hard to read.
        return f"runs only when {clause.replace(' is not ', ' is ')}"
    if len(alternatives) == 1 and clause.endswith(" is false"):
        return f"runs only when {clause.removesuffix('false')}true"
    return f"does not run when {clause}"


def is_plain_requirement(reason: str) -> bool:
    """Such a reason gives the cause, where others only say when the test does not run."""
    return reason.startswith(("requires ", "runs only without ", "does not run on "))


def _named_subject(condition: Condition) -> tuple[str, bool] | None:
    """The result is the class or module that the condition asks for by name, and whether the exit is taken for it."""
    match condition.test:
        case ast.Compare(ast.Attribute(attr="__name__"), [ast.Eq() | ast.NotEq() as op], [ast.Constant(str(name))]):
            return name, isinstance(op, ast.Eq)
    return None


def _spelled(function: Function, node: ast.expr) -> str:
    """A reader of the report has no use for `self.` or `self.__class__.`."""
    text, own = ast.unparse(node), function.receiver
    return re.sub(rf"(?<![\w.'\"])({own}\.__class__|type\({own}\)|{own})\.(?!__)", "", text) if own else text


def _platform(condition: Condition) -> tuple[str, bool] | None:
    """The result is the platform that the condition asks about, and whether the exit is taken there."""
    match condition.test:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [ast.Constant(str(name))]):
            is_about_platform, holds = ast.unparse(left) in _PLATFORM_FACTS, isinstance(op, ast.Eq)
        case ast.Call(ast.Attribute(subject, "startswith"), [ast.Constant(str(name))]):
            is_about_platform, holds = ast.unparse(subject) in _PLATFORM_FACTS, condition.holds
        case ast.Name() | ast.Attribute() | ast.Call(args=[]):
            name = re.sub(r"(?i)^_*(is|on)_?", "", syntax.last_name(syntax.callee(condition.test)))
            is_about_platform, holds = True, condition.holds
        case _:
            return None
    return (_PLATFORMS[name.lower()], holds) if is_about_platform and name.lower() in _PLATFORMS else None


def _requirement(function: Function, condition: Condition) -> str | None:
    """The result is what is missing when the condition holds."""
    test = condition.test
    if platform := _platform(condition):
        return None if platform[1] else platform[0]
    match test:
        case ast.Compare(left, [ast.Lt() | ast.GtE() as op], [right]) if (package := _package(left)) and (
            version := _version(right)
        ):
            needs_newer = isinstance(op, ast.Lt) == condition.holds
            return f"{package} {version} or later" if needs_newer else f"{package} older than {version}"
        case ast.Compare(ast.Name(name), [ast.Is()], [ast.Constant(None)]) if name not in function.locals:
            return name
        case ast.Compare(left, [ast.NotIn()], [right]) if _is_inventory(right) and _constant_name(left):
            return _constant_name(left)
        case ast.Call(ast.Name("hasattr"), [subject, ast.Constant(str(attribute))]) if not condition.holds:
            is_global = function.locals.isdisjoint(syntax.names_read(subject))
            return f"{ast.unparse(subject)}.{attribute}" if is_global else None
        case ast.Name(name) if condition.holds and name not in function.locals:
            return found[1].lower() if (found := _ABSENCE.fullmatch(name)) else None
        case ast.Name() | ast.Attribute() | ast.Call(args=[], keywords=[]) if not condition.holds:
            return _feature(function, syntax.callee(test))
    return None


def _is_inventory(node: ast.expr) -> bool:
    """It lists what is there, as `INSTALLED_SOLVERS` or `available_backends()` does."""
    return bool(re.search(r"(?i)(?<![a-z])(installed|available)", syntax.last_name(syntax.callee(node))))


def _constant_name(node: ast.expr) -> str | None:
    name = syntax.last_name(node)
    return syntax.string_value(node) or (name if name.isupper() else None)


def _package(node: ast.expr) -> str | None:
    """The result is what the expression is the version of."""
    for part in syntax.walk(node):
        if syntax.dotted(part) == "sys.version_info":
            return "Python"
        if isinstance(part, ast.Attribute) and part.attr == "__version__":
            return syntax.dotted(part.value)
    return None


def _version(node: ast.expr) -> str | None:
    if isinstance(node, ast.Tuple) and all(isinstance(item, ast.Constant) for item in node.elts):
        return ".".join(map(ast.unparse, node.elts))
    return syntax.string_value(syntax.argument(node, 0) if isinstance(node, ast.Call) else node)


def _feature(function: Function, flag: ast.expr) -> str | None:
    name, holder = syntax.last_name(flag), getattr(flag, "value", None)
    if name == "is_available" and holder:
        feature = syntax.last_name(holder)
        is_local = isinstance(holder, ast.Name) and feature in function.locals
        if not feature.islower() or is_local:  # It is an object, and not a backend's module.
            return None
    elif found := _FEATURE.fullmatch(name):
        feature = found[1] or found[2]
    elif found := _SUPPORT.fullmatch(name):
        feature = (found[1] or found[2]).lower()
        is_a_name = bool(re.search(rf"\b{feature}\b", function.text))  # The test calls or passes it.
        return f"support for {feature if is_a_name else feature.replace('_', ' ')}"
    else:
        # A bare global is often an optional module, which is None where it is missing.
        return name if not holder and name.islower() and _is_imported_module(function, name) else None
    return feature.upper() if feature.lower() in _ACRONYMS else feature.lower()


def _is_imported_module(function: Function, name: str) -> bool:
    return any(isinstance(binding.statement, ast.Import) for binding in function.module.bindings.get(name, ()))


def _clause(function: Function, condition: Condition, values: Sequence[object] = (), *, is_nested: bool = False) -> str:
    test, holds = condition.test, condition.holds
    negation = "" if holds else " not"
    if isinstance(test, ast.BoolOp):
        word = " or " if isinstance(test.op, ast.Or) == holds else " and "
        parts = [simplified(Condition(value, holds)) for value in test.values]
        joined = word.join(_clause(function, part, is_nested=True) for part in parts)
        return f"({joined})" if is_nested else joined
    if platform := _platform(condition):
        return f"the platform is{'' if platform[1] else ' not'} {platform[0]}"
    match test:
        case ast.Compare(ast.Call(ast.Name("len"), [subject]), [ast.Eq()], [ast.Constant(0)]):
            return f"{_spelled(function, subject)} is empty"
        case ast.Compare(ast.Constant(str(name)), [ast.NotIn()], [right]) if syntax.last_name(right) == "parameters":
            return f"there is no parameter {name}"
        case ast.Compare(ast.Call(func, [ast.Constant(str(name))]), [op], [ast.Constant(None)]) if _is_getenv(func):
            return f"{name} is {'set' if isinstance(op, ast.IsNot | ast.NotEq) else 'not set'}"
        case ast.Compare(ast.Call(func, [ast.Constant(str(name))]), [op], [right]) if (
            _is_getenv(func) and type(op) in _VERBS
        ):
            return f"{name} {_VERBS[type(op)]} {_spelled(function, right)}"
        case ast.Call(ast.Name("getattr"), [ast.Name(function.receiver), ast.Constant(str(attribute)), *_]):
            return f"{attribute} is {'true' if holds else 'false'}"
        case ast.Call(ast.Name("hasattr"), [ast.Name(function.receiver), ast.Constant(str(attribute))]):
            return f"{attribute} is{negation} defined"
        case ast.Compare(left, [ast.Eq()], [ast.Call() as right]):
            return f"{_spelled(function, left)} equals {_spelled(function, right)}"
        case ast.Compare(left, [op], [right]) if type(op) in _VERBS:
            return f"{_spelled(function, left)} {_VERBS[type(op)]} {_spelled(function, right)}"
        case ast.Compare(left, [ast.In() | ast.NotIn() as op], [right]):
            verb = "is" if isinstance(op, ast.In) else "is not"
            if items := getattr(right, "elts", None):
                return f"{_spelled(function, left)} {verb} {_listed(function, items)}"
            return f"{_spelled(function, left)} {verb} in {_spelled(function, right)}"
        case ast.Compare() if holds:
            return _spelled(function, test)
        case ast.Compare(left, [op], [right]) if type(op) in _ORDERINGS:
            return f"{_spelled(function, left)} is not {_ORDERINGS[type(op)]} {_spelled(function, right)}"
        case ast.Call(ast.Name("isinstance" | "issubclass" as name), [subject, kinds]):
            relation = "an instance" if name == "isinstance" else "a subclass"
            listed = _listed(function, getattr(kinds, "elts", [kinds]))
            return f"{_spelled(function, subject)} is{negation} {relation} of {listed}"
        case ast.Call(ast.Name("hasattr"), [subject, ast.Constant(str(attribute))]):
            return f"{_spelled(function, subject)} has {'' if holds else 'no '}{attribute}"
        case ast.Call(func, [ast.Constant(str(name)), *_]) if _is_getenv(func):
            return f"{name} is{negation} set"
    if not holds and not isinstance(test, ast.Compare) and (feature := _requirement(function, condition)):
        return f"{feature} is missing"
    if not holds and syntax.dotted(test) and not _SWITCH.search(syntax.last_name(test)):
        return f"{_spelled(function, test)} is {_when_off(values)}"
    return f"{_spelled(function, test)} is {'true' if holds else 'false'}"


def _when_off(values: Sequence[object]) -> str:
    """An attribute that is 0 or empty is set all the same."""
    states = {"empty" if isinstance(value, Sized) else repr(value).lower() for value in values if not value}
    return min(states) if len(states) == 1 and states != {"none"} else "not set"


def _is_getenv(node: ast.expr) -> bool:
    return (syntax.dotted(node) or "").removeprefix("os.") in ("getenv", "environ.get")


def _listed(function: Function, items: list[ast.expr]) -> str:
    *others, last = [_spelled(function, item) for item in items] or ["nothing"]
    return f"{', '.join(others)} or {last}" if others else last
