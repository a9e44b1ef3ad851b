"""This module says how a project writes a table of tests."""

import ast
from collections import Counter
from enum import StrEnum

from codemods.index import syntax
from codemods.index.memo import remembered
from codemods.index.module import Class, Function, Import, Module
from codemods.index.project import Project

ABSL_TEST_CASE = "absl.testing.parameterized.TestCase"


class Form(StrEnum):
    MARK = "mark"
    EXPAND = "expand"
    ABSL = "absl"
    DDT = "ddt"
    SUBTEST = "subtest"


def form_for(project: Project, test: Function) -> Form | None:
    """The habit of the test's class comes first, then that of its module, and then that of the project."""
    if not test.owner or not any(run.under_unittest for run in project.suite.runs_of(test)):
        return Form.MARK if project.suite.has_pytest(test.module) else None
    if has_ddt(project, test.owner):
        return Form.DDT
    forms = [*forms_imported_by(test.module), *_most_used(project)]
    if ABSL_TEST_CASE in project.hierarchy.externals(test.owner):
        forms.insert(1 if forms[:1] == [Form.EXPAND] else 0, Form.ABSL)
    possible = (form for form in forms if form is not Form.ABSL or _can_use_absl(project, test.owner))
    return next(possible, Form.SUBTEST if project.settings.subtests else None)


def has_work(test: Function) -> bool:
    """The body holds more than `pass` and a docstring."""
    return bool(test.sketch.work)


def has_ddt(project: Project, cls: Class) -> bool:
    names = (project.names.qualified(cls.outer, syntax.callee(node)) for node in cls.node.decorator_list)
    return "ddt.ddt" in names


def plain_absl_base(project: Project, cls: Class) -> ast.expr | None:
    """The result is the class's only base, if that is absl's `TestCase` without tables, and no class inherits it."""
    bases = cls.node.bases
    if len(bases) != 1 or cls.node.keywords or len(project.hierarchy.descendants(cls)) > 1:
        return None
    return bases[0] if project.names.qualified(cls.outer, bases[0]) == "absl.testing.absltest.TestCase" else None


def _can_use_absl(project: Project, cls: Class) -> bool:
    """absl's metaclass expands a table only in the body of a class that has that metaclass."""
    meaning = project.names.lookup(cls.module, "parameterized")
    is_spelled = not meaning or getattr(meaning, "name", "") == "absl.testing.parameterized"
    return is_spelled and (ABSL_TEST_CASE in project.hierarchy.externals(cls) or bool(plain_absl_base(project, cls)))


def forms_imported_by(module: Module) -> list[Form]:
    forms = [Form.EXPAND] if module.imports_package("parameterized") else []
    forms += [Form.DDT] if module.imports_package("ddt") else []
    forms += [Form.ABSL] if any(item.module.startswith("absl.testing") for item in module.imports) else []
    return forms


@remembered
def _most_used(project: Project) -> list[Form]:
    counts = Counter(form for module in project.suite.test_code for form in forms_imported_by(module))
    return [form for form, _ in counts.most_common()]


@remembered
def module_that_does_without(project: Project, package: str) -> Module | None:
    """This module imports the package under a guard, or by its name in a string, so the package may be missing."""
    for module in project.files.with_word(package):
        guarded = (item.target for items in module.bindings.values() for item in items if item.conditional)
        values = (node.value for node in module.node.body if isinstance(node, ast.Assign | ast.Expr))
        calls = (value for value in values if isinstance(value, ast.Call) and "import" in syntax.last_name(value.func))
        if any(isinstance(item, Import) and item.module == package for item in guarded) or any(
            syntax.string_value(syntax.argument(call, 0)) == package for call in calls
        ):
            return module
    return None


@remembered
def uses_marks_for_tables(module: Module) -> bool:
    decorators = (node for function in module.all_functions for node in function.node.decorator_list)
    return any(syntax.last_name(syntax.callee(node)) == "parametrize" for node in decorators)


def argument_names_style(project: Project, module: Module) -> str:
    """The result is `()`, `[]`, or the separator within one string, as the module or else the project has it."""
    counts = _argument_names_styles(module) or _all_argument_names_styles(project)
    return counts.most_common(1)[0][0] if counts else "()"


@remembered
def _all_argument_names_styles(project: Project) -> Counter[str]:
    return Counter(style for module in project.suite.test_code for style in _argument_names_styles(module).elements())


@remembered
def _argument_names_styles(module: Module) -> Counter[str]:
    counts: Counter[str] = Counter()
    for node in (node for function in module.all_functions for node in function.node.decorator_list):
        if isinstance(node, ast.Call) and node.args and syntax.last_name(node.func) == "parametrize":
            names, text = node.args[0], syntax.string_value(node.args[0]) or ""
            if isinstance(names, ast.Tuple | ast.List):
                counts["()" if isinstance(names, ast.Tuple) else "[]"] += 1
            elif "," in text:
                counts[", " if ", " in text else ","] += 1
    return counts
