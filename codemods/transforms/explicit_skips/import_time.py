"""Whether a guard may become a decorator, which is evaluated at import and bypasses set-up."""

import ast
import re

from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.memo import remembered
from codemods.index.module import Class, External, Function, Module, Scope, Variable
from codemods.index.project import Project
from codemods.operations.early_exits import Chains, decorators_over
from codemods.transforms.explicit_skips.exits import Exit, Kind, message_in

_PLATFORM_FACT = re.compile(
    r"(sys\.(platform|version_info|version|hexversion|maxsize|maxunicode|byteorder|implementation|float_info|flags)"
    r"|os\.(name|sep|linesep|pathsep))(\.\w+)*"
)
_PURE = (
    ast.BoolOp,
    ast.Compare,
    ast.UnaryOp,
    ast.Constant,
    ast.Tuple,
    ast.List,
    ast.Set,
    ast.Subscript,
    ast.Slice,
)
_MUTABLE = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


def allows_decorator(project: Project, exit: Exit, chains: Chains) -> bool:
    function = exit.function
    if chains.calls or any(map(project.hooks.requests_fixtures, chains.tests)):
        return False
    hooked = [test for test in chains.tests if project.hooks.has_shared(test)]
    if exit.is_empty:
        return all(_has_working_sibling(project, test.cls, function) for test in hooked)
    if exit.kind is Kind.DISABLED:
        is_first = exit.statement is function.body[0] or all(
            map(message_in, function.body[: function.body.index(exit.statement)])
        )
        return is_first and all(_has_working_sibling(project, test.cls, function) for test in hooked)
    guard = leading_guard(exit)
    if hooked or not guard:
        return False
    earlier = function.body[: function.body.index(guard)]
    behaviors = [decorator.behavior for decorator in decorators_over(project, function, chains.tests)]
    if any(behavior & (Behavior.WRAPS | Behavior.UNKNOWN) for behavior in behaviors):
        return False
    if not all(
        isinstance(node, ast.If) and _is_plain_guard(node) and _is_fixed(project, function, node.test)
        for node in earlier
    ):
        return False
    is_protected = bool(earlier) or any(Behavior.SKIPS in behavior for behavior in behaviors)
    if is_protected and not _cannot_raise(project, function, guard.test):
        return False
    return _is_fixed(project, function, guard.test)


def _has_working_sibling(project: Project, cls: Class | None, function: Function) -> bool:
    """Another test goes on running the set-up and tear-down that a decorator bypasses."""
    others = [test.function for test in project.suite.tests_of(cls)] if cls else function.module.functions
    return any(
        other
        and other is not function
        and project.suite.runs_of(other)
        and Behavior.ALWAYS_SKIPS not in project.decorators.behavior_on(other)
        and not all(map(syntax.is_filler, other.body))
        and not any(map(syntax.is_bare_return, other.body))
        for other in others
    )


def leading_guard(exit: Exit) -> ast.If | None:
    """The `if` at the top level of the function that holds the exit and nothing else."""
    node, parent = exit.statement, exit.place.parent
    if isinstance(node, ast.If):
        return node
    guard = parent.statement if parent and not parent.parent else None
    is_plain = exit.kind is Kind.GUARD and isinstance(guard, ast.If) and _is_plain_guard(guard)
    return guard if is_plain and isinstance(guard, ast.If) else None


def _is_plain_guard(node: ast.If) -> bool:
    *messages, last = node.body
    calls = [message_in(message) for message in messages]
    are_constant = all(call and len(call.args) == 1 and syntax.string_value(call.args[0]) for call in calls)
    return not node.orelse and syntax.is_bare_return(last) and len(calls) <= 1 and are_constant


def _cannot_raise(project: Project, function: Function, node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(_cannot_raise(project, function, value) for value in node.values)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not) and _cannot_raise(project, function, node.operand)
    if isinstance(node, ast.Compare):
        is_ordering = any(not isinstance(op, ast.Is | ast.IsNot | ast.Eq | ast.NotEq) for op in node.ops)
        if is_ordering and not _PLATFORM_FACT.fullmatch(project.names.qualified(function, node.left)):
            return False
        return all(_cannot_raise(project, function, part) for part in (node.left, *node.comparators))
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return all(isinstance(item, ast.Constant) for item in node.elts)
    is_platform_fact = bool(_PLATFORM_FACT.fullmatch(project.names.qualified(function, node)))
    return is_platform_fact or isinstance(node, ast.Name | ast.Constant)


def _is_fixed(project: Project, function: Function, node: ast.expr) -> bool:
    """Whether the expression has the same value at import as when the test runs."""
    if isinstance(node, ast.Name | ast.Attribute):
        return _is_fixed_name(project, function, node) and _holds_constant(project, function, node)
    if isinstance(node, ast.Call):
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        probed = syntax.string_value(syntax.argument(node, 1)) if syntax.last_name(node.func).endswith("attr") else None
        return (
            _identity(project, function, node.func) in _called_in_skips(project)
            and _is_fixed_name(project, function, node.func)
            and not (probed and project.uses.is_patched(probed))
            and all(_is_fixed(project, function, argument) for argument in arguments)
        )
    children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return isinstance(node, _PURE) and all(_is_fixed(project, function, child) for child in children)


def _is_fixed_name(project: Project, function: Function, node: ast.expr) -> bool:
    parts = (syntax.dotted(node) or "").split(".")
    root, module = parts[0], function.module
    if not root or root in function.locals or (function.owner and root in function.owner.bindings):
        return False
    bindings = module.bindings.get(root, [])
    if any(
        binding.target is None or syntax.last_line(binding.statement) >= function.node.lineno for binding in bindings
    ):
        return False
    if not (_always_binds(module.node.body, root) if bindings else project.names.lookup(module, root)):
        return False
    symbol = project.names.resolve(function, node)
    homes = [symbol.scope.module] if isinstance(symbol, Variable) else []
    originals = getattr(symbol, "name", "").split(".")[-2:]
    return not any(project.uses.is_patched(name, *homes) for name in {*parts, *originals} if name)


def _holds_constant(project: Project, function: Function, node: ast.Name | ast.Attribute) -> bool:
    symbol = project.names.resolve(function, node)
    if isinstance(symbol, Variable):
        targets = [binding.target for binding in symbol.scope.bindings[symbol.name]]
        values = [target.value for target in targets if isinstance(target, Variable)]
        is_object = any(isinstance(value, ast.Call) and _builds_object(value) for value in values)
        return isinstance(symbol.scope, Module) and not is_object and not any(isinstance(v, _MUTABLE) for v in values)
    if isinstance(symbol, External):
        owner, _, name = symbol.name.rpartition(".")
        is_constant = (name.isupper() or name == "__version__") and not owner.endswith(("settings", "config"))
        return not owner or owner == "builtins" or is_constant or bool(_PLATFORM_FACT.fullmatch(symbol.name))
    return isinstance(symbol, Module | Class | Function)


def _builds_object(call: ast.Call) -> bool:
    name = syntax.last_name(call.func)
    return name[:1].isupper() or name in ("list", "dict", "set", "deque", "defaultdict", "bytearray")


def _always_binds(block: list[ast.stmt], name: str) -> bool:
    for node in block:
        if isinstance(node, ast.If):
            is_bound = _always_binds(node.body, name) and _always_binds(node.orelse, name)
        elif isinstance(node, ast.Try):
            paths = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
            is_bound = all(_always_binds(path, name) for path in paths)
        elif isinstance(node, syntax.Definition):
            is_bound = node.name == name
        else:
            is_bound = isinstance(node, ast.Raise) or (not hasattr(node, "body") and name in syntax.names_bound(node))
        if is_bound:
            return True
    return False


def _identity(project: Project, scope: Scope, node: ast.expr) -> object:
    return project.names.resolve(scope, node) or object()


@remembered
def _called_in_skips(project: Project) -> set[object]:
    """What the project itself trusts to be called at import."""
    called = set()
    for name in ("skipIf", "skipUnless", "skipif"):
        for mention in project.uses.mentions(name):
            condition = syntax.argument(mention.call, 0, "condition") if mention.call else None
            for node in syntax.walk(condition) if condition else ():
                if isinstance(node, ast.Call):
                    called.add(_identity(project, mention.scope, node.func))
    return called


def may_be_string(project: Project, scope: Scope, node: ast.expr, depth: int = 0) -> bool:
    """`pytest.mark.skipif` evaluates a string as code."""
    if isinstance(node, ast.BoolOp):
        return any(may_be_string(project, scope, value, depth) for value in node.values)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    if isinstance(node, ast.Call):
        return not re.match(r"bool$|hasattr$|callable$|is_?\w|has_|(start|end)swith$", syntax.last_name(node.func))
    symbol = project.names.resolve(scope, node)
    if isinstance(symbol, Variable) and depth < 5:
        targets = [binding.target for binding in symbol.scope.bindings[symbol.name]]
        values = [target.value if isinstance(target, Variable) else None for target in targets]
        return any(value is None or may_be_string(project, symbol.scope, value, depth + 1) for value in values)
    return not isinstance(node, ast.Compare | ast.UnaryOp)
