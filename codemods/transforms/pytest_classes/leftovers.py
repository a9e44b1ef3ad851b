"""This module finds and removes the code of a module or a class that only serves unittest."""

import ast
import re

from codemods.api import Definition, File, Operation
from codemods.transforms.pytest_asserts.methods import last_name
from codemods.transforms.pytest_asserts.values import names_in
from codemods.transforms.pytest_asserts.versions import old_python_block
from codemods.transforms.pytest_classes.hierarchy import OF_TEST_CASE, Hierarchy, is_test_case
from codemods.transforms.pytest_classes.obstacles import MESSAGE_SETTINGS

_RUNNING = tuple(
    f"unittest.{name}"
    for name in ("main", "TestSuite", "TestLoader", "TextTestRunner", "defaultTestLoader", "makeSuite")
)
# A statement that calls nothing else only gathers and runs tests.
_GATHERING = frozenset(
    {
        "addTest",
        "addTests",
        "exit",
        "loadTestsFromModule",
        "loadTestsFromTestCase",
        "map",
        "run",
        "wasSuccessful",
        "SystemExit",
    }
    | {name.rpartition(".")[2] for name in _RUNNING}
)
_MODULE_HOOKS = {"setUpModule": "setup_module", "tearDownModule": "teardown_module"}


def runner_code(file: File) -> list[ast.stmt]:
    """The result holds the `__main__` block and the statements that build a suite, if they do nothing else."""
    blocks = [node for node in file.tree.body if _is_main_block(node)]
    builders = [node for node in file.tree.body if re.search("(?i)suite|^load_tests$", name_of(node))]
    found = [*builders, *blocks]
    while True:
        names = set(map(name_of, found))
        kept = [node for node in found if _only_runs_tests(file, node, names) and not _is_needed(file, node, found)]
        if kept == found:
            return found
        found = kept


def name_of(statement: ast.stmt) -> str:
    """The result is the name of a function, or of a variable that is assigned, and is otherwise empty."""
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1 and isinstance(statement.targets[0], ast.Name):
        return statement.targets[0].id
    return statement.name if isinstance(statement, ast.FunctionDef) else ""


def classes_named(file: File, statements: list[ast.stmt]) -> list[Definition]:
    nodes = (node for item in statements for node in ast.walk(item) if isinstance(node, ast.Name | ast.Attribute))
    return [cls for cls in dict.fromkeys(map(file.definition, nodes)) if cls and is_test_case(cls)]


def tidy_module(file: File, statements: list[ast.stmt]) -> list[Operation]:
    """This is for a module that has no `TestCase` left."""
    operations = [file.remove(node) for node in statements]
    for node in file.tree.body:
        if isinstance(node, ast.FunctionDef) and (name := _MODULE_HOOKS.get(node.name)) and not file.binds(name, node):
            hook = file.definition(node)
            if hook and not node.decorator_list and not hook.is_mentioned:
                operations.append(file.replace_name(node, name))
    return operations


def remove_message_settings(hierarchy: Hierarchy) -> None:
    """`maxDiff` only shaped the messages of unittest's assertions."""
    statements = [(item.file, item.file.ancestors(item.node)[0]) for item in hierarchy.accesses(*MESSAGE_SETTINGS)]
    members = {cls.member(name) for cls in hierarchy.cases for name in MESSAGE_SETTINGS}
    statements += [(member.file, member.node) for member in members if member and member.owner in hierarchy.cases]
    for file, node in statements:
        if isinstance(node, ast.Assign) and len(node.targets) == 1 and isinstance(node.value, ast.Constant):
            hierarchy.add(file, node, file.remove(node))


def remove_stand_ins(hierarchy: Hierarchy) -> None:
    """A block for Python 2 goes if all that it defines are members of `TestCase`."""
    blocks = {old_python_block(method): method.file for method in hierarchy.methods if method.name in OF_TEST_CASE}
    for block, file in blocks.items():
        if block and all(
            isinstance(node, ast.Import) or getattr(node, "name", "") in OF_TEST_CASE for node in block.body
        ):
            hierarchy.add(file, block, file.remove(block))


def _is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


def _only_runs_tests(file: File, statement: ast.stmt, builders: set[str]) -> bool:
    nodes = list(ast.walk(statement))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    is_unittests = name_of(statement) == "load_tests" or any(file.refers_to(n, *_RUNNING) for n in nodes)
    return is_unittests and all(
        last_name(call) in _GATHERING | builders or classes_named(file, [ast.Expr(call.func)]) for call in calls
    )


def _is_needed(file: File, statement: ast.stmt, going: list[ast.stmt]) -> bool:
    name = name_of(statement)
    if not name:
        return False
    if (function := file.definition(statement)) and function.is_test:
        return True
    uses: list[tuple[File, ast.expr]] = [(file, node) for node in names_in(file.tree, name)]
    if builder := function or file.suite.definition(f"{file.path.removesuffix('.py').replace('/', '.')}.{name}"):
        uses += [(home, node) for home, node in builder.uses() if home.definition(node) is builder]
    return any({*going}.isdisjoint(home.ancestors(node)) for home, node in uses)
