"""A file holds tests, but its name matches none of the runner's patterns."""

import ast

from codemods.api import File, Finding
from codemods.transforms.dead_tests.names import FunctionNode, is_switched_off


def stray_file(file: File) -> Finding | None:
    name = file.path.rpartition("/")[2]
    is_script = any(isinstance(node, ast.If) and "__main__" in ast.unparse(node.test) for node in file.tree.body)
    if is_script or is_switched_off(name.removesuffix(".py")):
        return None
    for node in _tests_in(file):
        test = file.definition(node)
        if test and test.makes_checks and not test.is_fixture:
            text = f"No runner collects a file named {name}, so {node.name} and any other test in it never run."
            return file.decline(node, "stray-file", text, suspect=True)
    return None


def _tests_in(file: File) -> list[FunctionNode]:
    suite, nodes = file.suite, []
    for node in file.tree.body:
        cls = file.definition(node) if isinstance(node, ast.ClassDef) else None
        is_test_class = cls and (suite.is_test_class_name(cls.name) or "unittest.TestCase" in cls.external_bases)
        nodes += node.body if isinstance(node, ast.ClassDef) and is_test_class else [node]
    return [node for node in nodes if isinstance(node, FunctionNode) and suite.is_test_name(node.name)]
