"""These facts say which values are known to exist everywhere, and to stay as they were at import."""

import ast
import re

from codemods.index import known, syntax
from codemods.index.computed import class_of
from codemods.index.module import Class, External, Function, Module, Scope, Variable
from codemods.index.project import Project

_PLATFORM_FACT = re.compile(
    r"(sys\.(platform|version_info|version|hexversion|maxsize|maxunicode|byteorder|implementation|float_info|flags)"
    r"|os\.(name|sep|linesep|pathsep))(\.\w+)*"
)
_ARRAY_LIBRARY = r"(numpy|torch|cupy|jax\.numpy|tensorflow)"
_EVERYWHERE = re.compile(
    rf"{_ARRAY_LIBRARY}\.((u?int)(8|16|32|64)|b?float16|float(32|64)|complex(64|128)|bool_|double|half|nan|inf|pi|e)"
    r"|torch\.(bool|float|int|long|Tensor)|numpy\.(ndarray|array|object_|str_|bytes_|intp|datetime64|timedelta64)"
    r"|math\.(inf|nan|pi|e|tau)|logging\.(DEBUG|INFO|WARNING|ERROR|CRITICAL)|builtins\.\w+"
)
# These hold the same functions, classes and constants on every platform, and nothing that changes.
_PORTABLE_MODULES = frozenset(
    {"abc", "array", "ast", "base64", "binascii", "bisect", "builtins", "cmath", "codecs", "collections", "copy", "csv"}
    | {"dataclasses", "datetime", "decimal", "enum", "fractions", "functools", "hashlib", "heapq", "html", "http"}
    | {"inspect", "io", "ipaddress", "itertools", "json", "logging", "math", "numbers", "operator", "pathlib", "pickle"}
    | {"queue", "re", "statistics", "string", "struct", "textwrap", "token", "types", "typing", "urllib", "uuid"}
)
_MODULE_OF_FUNCTIONS = re.compile(
    rf"{_ARRAY_LIBRARY}(\.(linalg|fft|ma|random|special|math|nn|nn\.functional|nn\.init))?|pandas|scipy(\.\w+)*"
)
_SETTINGS_OBJECT = re.compile(r"(?i)(^|[._])(settings|config|conf|cfg|options|flags|env|context|current_\w+)(\.|$)")
_FLAG = re.compile(r"(?i)(^|_)(has|have|is|use|with|can|supports?)_|_(available|installed|enabled|supported)$")
_RETURNS_IMMUTABLE = frozenset(
    {"bool", "int", "float", "str", "len", "tuple", "frozenset", "hasattr", "isinstance", "callable", "any", "all"}
    | {"getenv", "which", "find_spec", "exists", "startswith", "endswith", "lower", "system", "device_count", "Version"}
)
_DEEPEST_ALIAS = 5


def is_platform_fact(name: str) -> bool:
    return bool(_PLATFORM_FACT.fullmatch(name))


def exists_everywhere(name: str) -> bool:
    """Every version of its package has this, on every platform."""
    return is_platform_fact(name) or bool(_EVERYWHERE.fullmatch(name))


def may_depend_on_platform(name: str) -> bool:
    return known.is_standard(name) and name.partition(".")[0] not in _PORTABLE_MODULES and not exists_everywhere(name)


def is_library_constant(name: str) -> bool:
    """This attribute of something outside the root is a class, a function or a constant, and so is no state."""
    holder, _, last = name.rpartition(".")
    if exists_everywhere(name) or holder.partition(".")[0] in _PORTABLE_MODULES:
        return True
    if _SETTINGS_OBJECT.search(holder):
        return False
    if last in ("name", "value"):  # An enum's member has these.
        last = holder.rpartition(".")[2]
    return last[:1].isupper() or last == "__version__" or bool(_MODULE_OF_FUNCTIONS.fullmatch(holder))


def is_enum(project: Project, scope: object) -> bool:
    return isinstance(scope, Class) and any(name.startswith("enum.") for name in project.hierarchy.externals(scope))


def values_of(variable: Variable) -> list[ast.expr | None]:
    """The result holds each value that its scope gives it, and None for one that the source does not show."""
    targets = [binding.target for binding in variable.scope.bindings[variable.name]]
    return [target.value if isinstance(target, Variable) else None for target in targets]


def is_immutable(project: Project, scope: Scope, node: ast.expr | None, depth: int = 0) -> bool:
    """Nothing can change what the value holds, so its truth and its items are the same at any time."""
    if node is None or depth > _DEEPEST_ALIAS:
        return False
    if isinstance(node, ast.Constant | ast.Compare | ast.UnaryOp | ast.JoinedStr):
        return True
    if isinstance(node, ast.Call):
        name = syntax.last_name(node.func)
        return name in _RETURNS_IMMUTABLE or bool(_FLAG.search(name)) or syntax.dotted(node.func) == "os.environ.get"
    if isinstance(node, ast.Tuple | ast.BoolOp | ast.BinOp | ast.IfExp | ast.Subscript | ast.Slice):
        parts = [child for child in syntax.children(node) if isinstance(child, ast.expr)]
        return all(is_immutable(project, scope, part, depth) for part in parts)
    symbol = project.names.resolve(scope, node)
    if isinstance(symbol, Variable):
        if is_enum(project, symbol.scope):
            return True
        is_flag = bool(_FLAG.search(symbol.name)) and not class_of(project, symbol)
        return all(
            (is_flag and not isinstance(value, ast.List | ast.Dict | ast.Set))
            or is_immutable(project, symbol.scope, value, depth + 1)
            for value in values_of(symbol)
        )
    if isinstance(symbol, External):
        is_module = "." not in symbol.name
        return is_module or exists_everywhere(symbol.name) or bool(_FLAG.search(symbol.name.rpartition(".")[2]))
    return isinstance(symbol, Module | Class | Function)


def always_binds(block: list[ast.stmt], name: str) -> bool:
    """Every way through these statements binds the name, or raises."""
    for node in block:
        if isinstance(node, ast.If):
            is_bound = always_binds(node.body, name) and always_binds(node.orelse, name)
        elif isinstance(node, ast.Try):
            paths = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
            is_bound = all(always_binds(path, name) for path in paths)
        elif isinstance(node, syntax.Definition):
            is_bound = node.name == name
        else:
            is_bound = isinstance(node, ast.Raise) or (not hasattr(node, "body") and name in syntax.names_bound(node))
        if is_bound:
            return True
    return False


def is_always_bound(scope: Module | Class, name: str) -> bool:
    bindings = scope.bindings.get(name, [])
    return any(not binding.conditional for binding in bindings) or always_binds(scope.node.body, name)
