"""An expression may move from a test's body to a table, a class attribute or a decorator, which run at import.

That is safe where it exists then, raises and warns nothing, and has the value that it had in the test.
"""

import ast
import re
from collections.abc import Iterator

from codemods.index import constants, syntax
from codemods.index.bypasses import bypass_of, catchers_of
from codemods.index.computed import is_imported_submodule, may_be_added, why_it_varies
from codemods.index.module import Class, External, Function, Import, Module, Variable
from codemods.index.project import Project
from codemods.index.rebinding import is_set_through_class, wholesale_patch
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

_REASON = "import-time"
# The runners, their fixtures and `contextlib` replace these around a test.
_REPLACED_AT_RUN_TIME = re.compile(r"(sys\.(stdin|stdout|stderr|argv|path)|warnings\.(filters|showwarning))(\.|$)")
# Each of these libraries swaps what the modules beside it hold, even under names that were imported from them.
_FAKES = {
    "freezegun": ("datetime", "time"),
    "freeze_time": ("datetime", "time"),
    "freezer": ("datetime", "time"),
    "pyfakefs": ("os", "io", "pathlib", "shutil"),
}
_PURE_FUNCTION = re.compile(
    r"builtins\.(bool|bytes|complex|dict|float|frozenset|hasattr|int|len|list|range|set|slice|tuple)"
    r"|decimal\.Decimal|fractions\.Fraction|datetime\.timedelta|sys\.(platform|version)\.(starts|ends)with"
    r"|platform\.(system|machine|python_implementation)"
)
_DEVICE_PROBE = re.compile(r"torch\.[\w.]+\.(is_available|device_count)")
_EXPECTS_TROUBLE = re.compile(r"(?i)raises|warn|deprecat|suppress")
_DISPLAY = ast.Tuple | ast.List | ast.Set | ast.Dict
_OPERATION = ast.BoolOp | ast.Compare | ast.UnaryOp | ast.BinOp | ast.Subscript | ast.Slice | ast.IfExp | ast.Starred
_DEEPEST_CALL = 3
_LARGEST_COUNT = 1024  # This bounds an exponent, a shift and a number of repeats.


def evaluate_earlier(project: Project, function: Function, node: ast.expr, line: int) -> Iterator[Concern]:
    """An expression in the function's body is to be evaluated at import, just above that line of its module."""
    for name in sorted(syntax.free_names(node)):
        yield from _is_defined(project, function, name, line)
    yield from _expression(project, function, node)


def evaluate_condition_earlier(project: Project, function: Function, node: ast.expr, line: int) -> Iterator[Concern]:
    """As `evaluate_earlier`, where the truth of the value is also taken at import."""
    yield from evaluate_earlier(project, function, node, line)
    yield from _contents_are_fixed(project, function, node)


def _is_defined(project: Project, function: Function, name: str, line: int) -> Iterator[Concern]:
    module = function.module
    bindings = module.bindings.get(name, [])
    if name in function.locals or (function.owner and name in function.owner.bindings):
        yield Decline(_REASON, f"{name} means something else outside the body of {function.name}.")
    elif any(binding.target is None or syntax.last_line(binding.statement) >= line for binding in bindings):
        yield Decline(_REASON, f"{name} is defined further down.")
    elif bindings and not constants.is_always_bound(module, name):
        yield Decline(_REASON, f"{name} is defined only under a condition.")
    elif not bindings and not project.names.lookup(module, name):
        yield Decline(_REASON, f"The source does not show that {name} is defined at import.")


def _expression(project: Project, function: Function, node: ast.expr, depth: int = 0) -> Iterator[Concern]:
    if isinstance(node, ast.Constant):
        return
    if syntax.dotted(node):
        yield from _reference(project, function, node)
        return
    if isinstance(node, ast.Call):
        parts = [*node.args, *(keyword.value for keyword in node.keywords)]
        is_known = _is_pure_call(project, function, node, depth)
        if syntax.dotted(node.func):
            yield from _is_not_replaced(project, function, node.func)
    else:
        parts = [child for child in syntax.children(node) if isinstance(child, ast.expr)]
        # Arithmetic on the result of a call may go by a setting, as that of decimals goes by their context.
        has_context = isinstance(node, ast.BinOp) and any(isinstance(part, ast.Call) for part in parts)
        is_known = isinstance(node, _DISPLAY | _OPERATION) and not has_context
    if is_known or isinstance(node, ast.Call):
        for part in parts:
            yield from _expression(project, function, part, depth)
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:  # `**value` copies what the value holds at that moment.
                yield from _contents_are_fixed(project, function, value)
    if isinstance(node, _DISPLAY) or (isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)):
        return
    yield from _is_not_caught(function, node, any_error=True)
    if _may_be_huge(node):
        yield Doubt(
            f"{ast.unparse(node)} will be built at import; see that it is small enough for that, and for an id."
        )
    if not is_known:
        yield Doubt(f"{ast.unparse(node)} will be evaluated at import; see that it is cheap and needs no set-up.")
        return
    if not _compares_identity(node):
        for part in parts:
            yield from _contents_are_fixed(project, function, part)
    if not depth and _may_raise(project, function, node):
        yield from _is_always_evaluated(project, function, node)


def _is_pure_call(project: Project, function: Function, call: ast.Call, depth: int) -> bool:
    symbol = project.names.resolve(function, call.func)
    if isinstance(symbol, External):
        if symbol.name == "builtins.hasattr":
            probed = syntax.string_value(syntax.argument(call, 1))
            holder = project.names.resolve(function, call.args[0]) if probed else None
            if not probed or not isinstance(holder, External):
                return False
            is_added = project.uses.is_patched(probed) or is_imported_submodule(project, holder.name, probed)
            return not is_added and not may_be_added(project, holder.name, probed)
        if _DEVICE_PROBE.fullmatch(symbol.name):  # It starts the driver, which is harmless once a decorator has.
            return symbol in project.uses.called_by_skip_decorators
        return bool(_PURE_FUNCTION.fullmatch(symbol.name))
    if not isinstance(symbol, Function) or symbol.parameters or symbol.node.decorator_list or depth >= _DEEPEST_CALL:
        return False
    match symbol.body:
        case [ast.Return(value=ast.expr() as result)] if not symbol.is_async:
            concerns = [*_expression(project, symbol, result, depth + 1), *_contents_are_fixed(project, symbol, result)]
            return not concerns
    return False


def _may_be_huge(node: ast.expr) -> bool:
    """A power, a shift or a repeated sequence is small only where the source shows a small count."""
    if not isinstance(node, ast.BinOp):
        return False
    counts = [node.right] if isinstance(node.op, ast.Pow | ast.LShift) else []
    if isinstance(node.op, ast.Mult):
        for repeated, count in ((node.left, node.right), (node.right, node.left)):
            is_text = isinstance(repeated, ast.Constant) and isinstance(repeated.value, str | bytes)
            if is_text or isinstance(repeated, ast.List | ast.Tuple):
                counts.append(count)
    return not all(map(_is_small, counts))


def _is_small(count: ast.expr) -> bool:
    match count:
        case ast.Constant(int(number) | float(number)):
            return number <= _LARGEST_COUNT
        case ast.UnaryOp(ast.USub(), ast.Constant()):
            return True
    return False


def _compares_identity(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare) and all(isinstance(op, ast.Is | ast.IsNot) for op in node.ops)


def _may_raise(project: Project, function: Function, node: ast.expr) -> bool:
    """The answer is about the outermost operation alone."""
    if not syntax.names_read(node) or isinstance(node, ast.BoolOp | ast.IfExp | ast.Slice):
        return False
    if isinstance(node, ast.UnaryOp):
        return not isinstance(node.op, ast.Not) and not constants.exists_everywhere(
            project.names.qualified(function, node.operand)
        )
    if isinstance(node, ast.Call):
        return syntax.last_name(node.func) != "hasattr" and bool(syntax.names_read(*node.args, *node.keywords))
    if isinstance(node, ast.Compare) and all(
        isinstance(op, ast.Is | ast.IsNot | ast.Eq | ast.NotEq) for op in node.ops
    ):
        return False
    subject = node.left if isinstance(node, ast.Compare) else node
    subject = subject.value if isinstance(subject, ast.Subscript) else subject
    return not constants.is_platform_fact(project.names.qualified(function, subject))


def _contents_are_fixed(project: Project, function: Function, node: ast.expr) -> Iterator[Concern]:
    for part in node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]:
        if syntax.dotted(part) and not constants.is_immutable(project, function, part):
            yield Doubt(f"{ast.unparse(part)} will be read at import; see that nothing changes it before the test.")


def _reference(project: Project, function: Function, node: ast.expr) -> Iterator[Concern]:
    yield from _is_not_replaced(project, function, node)
    if why := why_it_varies(project, function, node):
        yield Doubt(f"{ast.unparse(node)} will be read at import, and {why}; see that it is the same then.")
    if not isinstance(node, ast.Attribute):
        return
    text, symbol = syntax.dotted(node) or "", project.names.resolve(function, node)
    root = text.partition(".")[0]
    has_fallback = len({type(binding.target) for binding in function.module.bindings.get(root, [])}) > 1
    if has_fallback:
        yield Decline(_REASON, f"{root} has a fallback, which may have no attribute {node.attr}.")
    if _is_plain_member(project, function, node):
        return
    if isinstance(symbol, External) and constants.exists_everywhere(symbol.name):
        return
    yield from _is_not_caught(function, node, any_error=False)
    is_called = function.is_called(node)
    if isinstance(symbol, External) and not is_called and not constants.is_library_constant(symbol.name):
        yield Doubt(f"{text} will be read at import; see that it has the same value then.")
    elif isinstance(symbol, External) and constants.may_depend_on_platform(symbol.name):
        yield Doubt(f"{text} will be read at import; see that it exists on every platform.")
    elif not symbol and _is_computed(project, function, node):
        yield Doubt(f"{text} is computed when it is read; see that it has the same value at import, and is silent.")
    else:
        yield from _is_always_evaluated(project, function, node)


def _is_plain_member(project: Project, function: Function, node: ast.expr) -> bool:
    """The project's source shows that each attribute on the way is there."""
    if not isinstance(node, ast.Attribute):
        return True
    holder = project.names.resolve(function, node.value)
    if isinstance(holder, Variable):
        is_there = constants.is_enum(project, holder.scope) and node.attr in ("name", "value")
    elif isinstance(holder, Class):
        owners = (cls for cls in project.hierarchy.lineage(holder) if node.attr in cls.bindings)
        is_there = any(constants.is_always_bound(cls, node.attr) for cls in owners)
    elif isinstance(holder, Module) and node.attr in holder.bindings:
        is_there = constants.is_always_bound(holder, node.attr)
    else:  # It is a submodule, or a star import brings it.
        symbol = project.names.resolve(function, node)
        home = symbol.outer if isinstance(symbol, Function | Class) else getattr(symbol, "scope", None)
        is_there = isinstance(home, Module) and constants.is_always_bound(home, node.attr)
        is_there |= isinstance(symbol, Module)
    return is_there and _is_plain_member(project, function, node.value)


def _is_computed(project: Project, function: Function, node: ast.Attribute) -> bool:
    """An object's attribute may be state or a property, and a module's `__getattr__` may warn."""
    holder = project.names.resolve(function, node.value)
    if isinstance(holder, Module):
        return node.attr not in holder.bindings and "__getattr__" in holder.bindings
    if isinstance(holder, Class):
        return not node.attr.startswith("__")
    return bool(holder) or not isinstance(node.value, ast.Attribute) or _is_computed(project, function, node.value)


def _is_not_replaced(project: Project, function: Function, node: ast.expr) -> Iterator[Concern]:
    text, symbol = syntax.dotted(node) or "", project.names.resolve(function, node)
    homes = [symbol.scope.module] if isinstance(symbol, Variable) else []
    imported = function.module.own(text.partition(".")[0])
    names = {*text.split("."), getattr(symbol, "name", "").rpartition(".")[2]}
    if isinstance(imported, Import) and imported.member:
        names.add(imported.member)
    is_patched = any(project.uses.is_patched(name, *homes) for name in sorted(names) if name)
    if isinstance(symbol, Variable) and isinstance(symbol.scope, Class):
        is_patched |= is_set_through_class(symbol.scope, symbol.name)
    if is_patched or (isinstance(symbol, External) and _REPLACED_AT_RUN_TIME.match(symbol.name)):
        yield Decline(_REASON, f"{text} is patched or changed while the tests run.")
    while isinstance(node, ast.Attribute):
        node = node.value
        if patch := wholesale_patch(project, function, node):
            yield Doubt(f"{patch.where} reloads or patches {ast.unparse(node)}; see that {text} stays the same.")
    package = symbol.name.partition(".")[0] if isinstance(symbol, External) else ""
    for library, faked in _FAKES.items():
        if package in faked and project.files.with_word(library):
            yield Doubt(f"{library} may replace {text} while the test runs; see that it does not.")
            break


def _is_not_caught(function: Function, node: ast.expr, *, any_error: bool) -> Iterator[Concern]:
    text = ast.unparse(node)
    for catcher in catchers_of(function, node, any_error=any_error):
        name = syntax.dotted(syntax.callee(catcher)) if isinstance(catcher, ast.expr) else "try"
        if name == "try" or _EXPECTS_TROUBLE.search(name or ""):
            yield Decline(_REASON, f"{text} may be there to raise or warn.")
        else:
            yield Doubt(f"{text} will be evaluated outside `with {name or '...'}`; see that it does not need that.")


def _is_always_evaluated(project: Project, function: Function, node: ast.expr) -> Iterator[Concern]:
    """What a passing test always evaluates can be evaluated at import too."""
    if bypass := bypass_of(project, function, node):
        text = ast.unparse(node)
        yield Doubt(f"{text} will be evaluated at import, also where {bypass} avoids it now; see that it exists.")
