"""This module says what pytest does around a test module: its settings, plugins and hooks."""

import ast
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from codemods.index import syntax
from codemods.index.files import Files, stem_of
from codemods.index.locator import folders_above
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, Function, Module, Variable
from codemods.workspace.pytest_config import PytestConfig

# pytest calls these only in the conftest files above a test. It calls any other hook in every conftest file.
_LOCAL_HOOKS = frozenset(
    f"pytest_{name}"
    for name in (
        *("runtest_setup", "runtest_call", "runtest_teardown", "runtest_makereport", "runtest_logreport"),
        *("pyfunc_call", "generate_tests", "fixture_setup", "fixture_post_finalizer", "assertrepr_compare"),
        *("collect_file", "ignore_collect", "pycollect_makemodule", "pycollect_makeitem", "itemcollected"),
    )
)
_OWN_PLUGINS = frozenset({"pytester", "_pytest", "pytest"})


class Hook(NamedTuple):
    name: str
    module: Module  # This is the conftest file, plugin or test module that offers it.
    function: Function | None  # This is None where the source does not show its code.


class Plugins(NamedTuple):
    modules: tuple[Module, ...]
    unknown: tuple[str, ...]  # The project asks for these, and their code is not in the root.


class Selection(NamedTuple):
    option: str  # This is `-k`, `-m` or `--deselect`.
    text: str  # The path in a `--deselect` starts at the root.
    file: str


class Runner:
    """A plugin that is only installed, and that the project never names, cannot be seen from here."""

    def __init__(self, files: Files) -> None:
        self._files, self._names, self._workspace = files, files.names, files.snapshot.workspace
        self.memo = Memo()

    def config(self, path: str) -> PytestConfig:
        """The result comes from the nearest settings file."""
        return self._workspace.pytest.of(path)

    def rootdir(self, path: str) -> str:
        """The result is relative to the root, which is the empty string."""
        return self._relative(self.config(path).rootdir)

    def _relative(self, path: Path) -> str:
        relative = posixpath.relpath(path.as_posix(), self._workspace.root.as_posix())
        return "" if relative == "." else relative

    @remembered
    def selections(self, module: Module) -> list[Selection]:
        """These options in `addopts` may decide which of the module's tests run."""
        found = []
        for config in self._workspace.pytest.above(module.path):
            file, rootdir = self._relative(config.file or config.rootdir), self._relative(config.rootdir)
            found += [Selection("-k", text, file) for text in config.keywords]
            found += [Selection("-m", text, file) for text in config.marks]
            found += [Selection("--deselect", posixpath.join(rootdir, text), file) for text in config.deselect]
        return found

    def runs_doctests(self, module: Module) -> bool:
        """The settings ask for doctests, or the module itself does, as `load_tests` would."""
        configs = self._workspace.pytest.above(module.path)
        return any(config.doctest_modules for config in configs) or module.imports_package("doctest")

    def rewrites_asserts(self, module: Module) -> bool:
        """The result says whether a failing `assert` in the module, which may be a new one, shows its values."""
        if not self.config(module.path).rewrites_asserts:
            return False
        if stem_of(module.path) == "conftest" or self._files.pytest_collects(module.path):
            return True
        if any(plugin.path == module.path for plugin in self.plugins(module).modules):
            return True
        name = self._names.locator.module_name(module.path)
        packages = (posixpath.join(folder, "__init__.py") for folder in folders_above(module.path))
        starters = [*self.conftests(module), *self._existing(packages), *self.plugins(module).modules]
        return any(f"{name}.".startswith(f"{item}.") for starter in starters for item in _registered(starter))

    def _existing(self, paths: Iterator[str]) -> list[Module]:
        return list(filter(None, map(self._files.module_at, paths)))

    @remembered
    def conftests(self, module: Module) -> list[Module]:
        """The nearest comes first."""
        return self.conftests_of(posixpath.dirname(module.path))

    @remembered
    def conftests_of(self, folder: str) -> list[Module]:
        own = posixpath.join(folder, "conftest.py")
        return self._existing(posixpath.join(above, "conftest.py") for above in folders_above(own))

    @remembered
    def plugins(self, module: Module) -> Plugins:
        """These come from `-p`, from any `pytest_plugins` in the session, and from the project's entry points."""
        found = self._plugins(self._workspace.pytest.above(module.path))
        conftests = (posixpath.join(folder, "conftest.py") for folder in folders_above(module.path))
        return Plugins(found.modules, (*found.unknown, *(path for path in conftests if path in self._files.problems)))

    @remembered
    def _session(self, rootdir: Path) -> list[Module]:
        folder = self._relative(rootdir)
        prefix = "" if not folder or folder.startswith("..") else f"{folder}/"
        return [module for module in self._files.modules if module.path.startswith(prefix)]

    @remembered
    def _plugins(self, configs: tuple[PytestConfig, ...]) -> Plugins:
        pending: list[tuple[str, str | None]] = []
        for config in configs:
            importer = posixpath.join(self._relative(config.rootdir), "conftest.py")
            pending += [(importer, name) for name in (*config.plugins, *config.entry_points)]
        for module in self._session(configs[-1].rootdir):
            if stem_of(module.path) == "conftest" or self._files.pytest_collects(module.path):
                pending += [(module.path, name) for name in _listed_plugins(module)]
        modules: dict[Module, None] = {}
        unknown: dict[str, None] = {}
        for importer, name in pending:
            location = self._names.locator.find(importer, name) if name else None
            plugin = self._files.module_at(location)
            if plugin and plugin not in modules:
                modules[plugin] = None
                pending += [(plugin.path, listed) for listed in _listed_plugins(plugin)]
            elif not plugin and (name or "").partition(".")[0] not in _OWN_PLUGINS:
                unknown[name or f"pytest_plugins in {importer}"] = None
        return Plugins(tuple(modules), tuple(unknown))

    @remembered
    def hooks(self, module: Module, *names: str) -> list[Hook]:
        """The result holds the hooks with these names, or all hooks, that pytest calls for the module's tests."""
        return [hook for hook in self._hooks_for(module) if not names or hook.name in names]

    @remembered
    def _hooks_for(self, module: Module) -> list[Hook]:
        scopes: list[Module | Class] = [module, *module.all_classes]
        name = "pytest_generate_tests"  # This is the only hook that a test module or class can have.
        symbols = (self._names.member(scope, name) for scope in scopes if name in scope.bindings)
        found = [Hook(name, module, symbol if isinstance(symbol, Function) else None) for symbol in symbols]
        for source in (*self.conftests(module), *self.plugins(module).modules):
            found += self._offered(source)
        found += self._session_hooks(self._workspace.pytest.above(module.path)[-1].rootdir)
        return list(dict.fromkeys(found))

    @remembered
    def _session_hooks(self, rootdir: Path) -> list[Hook]:
        conftests = (module for module in self._session(rootdir) if stem_of(module.path) == "conftest")
        hooks = (hook for conftest in conftests for hook in self._offered(conftest))
        return [hook for hook in hooks if hook.name not in _LOCAL_HOOKS or (hook.function and hook.function.owner)]

    @remembered
    def _offered(self, source: Module) -> list[Hook]:
        """A class with hook methods counts too, since it is there to be registered as a plugin."""
        found = []
        for name in self._names.visible(source):
            if name.startswith("pytest_") and name != "pytest_plugins":
                symbol = self._names.lookup(source, name)
                if isinstance(symbol, Function):
                    found.append(Hook(_spec_name(symbol) or name, source, symbol))
                elif not any(item.member is None and item.module == name for item in source.imports):
                    found.append(Hook(name, source, None))
        classes = [*source.all_classes, *(cls for m in self._files.imported_by(source) for cls in m.classes)]
        methods = (method for cls in classes for method in cls.functions if method.name.startswith("pytest_"))
        return found + [Hook(_spec_name(method) or method.name, source, method) for method in methods]


def _spec_name(function: Function) -> str | None:
    calls = (node for node in function.node.decorator_list if isinstance(node, ast.Call))
    return next(filter(None, (syntax.string_value(syntax.argument(call, None, "specname")) for call in calls)), None)


def _listed_plugins(module: Module) -> Iterator[str | None]:
    """None stands for a name that is computed."""
    for binding in module.bindings.get("pytest_plugins", ()):
        value = getattr(binding.statement, "value", None) if isinstance(binding.target, Variable) else None
        for item in value.elts if isinstance(value, ast.List | ast.Tuple) else [value]:
            text = syntax.string_value(item)
            yield from text.split(",") if text else [None]
    for node in syntax.walk(module.node) if "import_plugin" in module.words else ():
        if isinstance(node, ast.Call) and syntax.last_name(node.func) == "import_plugin":
            yield syntax.string_value(syntax.argument(node, 0))
    if "pytest_plugins" in module.bindings:
        for call in filter(None, map(syntax.call_in, syntax.statements(module.node.body))):
            if (syntax.dotted(call.func) or "").startswith("pytest_plugins."):
                yield syntax.string_value(syntax.argument(call, 0))


@remembered
def _registered(module: Module) -> list[str]:
    calls = filter(None, map(syntax.call_in, syntax.statements(module.node.body)))
    registering = (call for call in calls if syntax.last_name(call.func) == "register_assert_rewrite")
    return [name for call in registering for node in call.args if (name := syntax.string_value(node))]
