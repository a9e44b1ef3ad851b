"""pytest rewrites the asserts of a helper module only if it is told to, before that module is first imported."""

import ast
import posixpath

from codemods.edits import positions
from codemods.edits.draft import Draft
from codemods.edits.text import string_literal
from codemods.index import syntax
from codemods.index.locator import folders_above
from codemods.index.module import Module, imports_in
from codemods.index.project import Project
from codemods.operations.create_module import licence_heading
from codemods.operations.operation import Doubt, Operation, require
from codemods.workspace.source import SourceFile


def register_asserts(project: Project, module: Module) -> Operation:
    """The call goes into a package above the module, or else into a conftest file, which may be a new one."""
    if project.runner.rewrites_asserts(module) or not project.runner.config(module.path).rewrites_asserts:
        return require([])
    if module in project.suite.with_tests and not project.files.importers(module):
        return require([])  # pytest rewrites a file that it is given by name.
    home = _home(project, module)
    if not home:
        return require([Doubt(f"pytest will not show the values of a failed `assert` in {module.path}.")])

    def edit(draft: Draft) -> None:
        file = draft.file(home)
        draft.claim((home.path, "pytest"))
        quote = project.workspace.styles.of(module.source).quote
        name = string_literal(project.names.locator.module_name(module.path), quote, home.source.encoding)
        code = f"pytest.register_assert_rewrite({name})\n"
        body = home.node.body[1:] if syntax.has_docstring(home.node) else home.node.body
        later = next((node for node in body if not _may_come_first(project, home, node)), None)
        imports = [node for node in body if ast.unparse(node) == "import pytest"] if "pytest" in home.bindings else []
        if not imports or (later and imports[0].lineno > later.lineno):
            code = f"import pytest\n\n{code}"
            for node in imports:
                file.remove(node, home.node.body)
        heading = "" if home.path in project.snapshot.paths else licence_heading(module)
        offset, above, below = _place_before(home.source, later)
        file.replace_text(offset, offset, f"{heading}{above}{code}{below}".replace("\n", home.source.newline(1)))

    return Operation(edit, (home.path,))


def _place_before(source: SourceFile, node: ast.stmt | None) -> tuple[int, str, str]:
    """The result is an offset, and the line breaks above and below new code there. Without a node, it is the end."""
    if node:
        line = positions.top_line(source, node)
        line = node.lineno if line == 1 else line  # The file's heading stays on top.
        offset, below = source.line_start(line), "\n\n" if isinstance(node, syntax.Definition) else "\n"
    else:
        line, offset, below = source.line_count + 1, len(source.text), ""
    if isinstance(node, syntax.Definition) and line > 2 and source.is_blank(line - 1) and source.is_blank(line - 2):
        return source.line_start(line - 1), "", "\n"
    if not offset or source.is_blank(line - 1):
        return offset, "", below
    return offset, "\n" if source.text[offset - 1] in "\r\n" else "\n\n", below


def _home(project: Project, module: Module) -> Module | None:
    """A conftest file inside a package is imported only after that package."""
    locator, paths = project.names.locator, project.snapshot.paths
    packages = [posixpath.join(folder, "__init__.py") for folder in folders_above(module.path)]
    root = locator.import_root(module.path)
    inside = [path for path in packages if path != module.path and len(posixpath.dirname(path)) > len(root)]
    conftest = posixpath.join(root, "conftest.py")
    # The outermost conftest file is loaded first, and so may be the first to import the module.
    importing = [
        other.path for other in project.runner.conftests_of(root)[::-1] if other in project.files.importers(module)
    ]
    for path in [*inside, *importing, conftest]:
        if (found := project.files.module_at(path)) and project.suite.is_test_code(found):
            return found
    return None if conftest in paths or project.workspace.is_ignored(conftest) else Module(SourceFile(conftest, b""))


def _may_come_first(project: Project, home: Module, node: ast.stmt) -> bool:
    """An import from outside the test code cannot import the module."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        locations = (project.names.location(home, item) for _, item in imports_in(node))
        return not any(path and (project.files.is_parsed(path) or not path.endswith(".py")) for path in locations)
    call = syntax.call_in(node)
    return call is not None and syntax.last_name(call.func) == "register_assert_rewrite"
