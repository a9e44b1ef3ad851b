"""This module gathers every transform that a run can use. Only a plugin file or an installed package runs code."""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType

from codemods.api import Finding, Rule, Suite, rule
from codemods.model import CodemodsError, Problem
from codemods.transforms.catalog import TRANSFORMS
from codemods.user_rules.guard import describe, guarded
from codemods.user_rules.installed import rule_entry_points
from codemods.user_rules.pattern_rules import pattern_rule
from codemods.workspace.settings import Settings, load_settings, suggestion
from codemods.workspace.tables import Table

# A name is part of a branch's name, and of a suppression comment.
_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_LONGEST_NAME = 60


def all_transforms(settings: Settings, plugins: Sequence[Path] = ()) -> tuple[Rule, ...]:
    """The built-in transforms come first, then the patterns, the installed rules and those of the plugin files."""
    users = [
        *(pattern_rule(table, number) for number, table in enumerate(settings.rules, 1)),
        *_installed_rules(),
        *(item for path in dict.fromkeys(path.resolve() for path in plugins) for item in _plugin_rules(path)),
    ]
    by_name = {item.name: item for item in TRANSFORMS}
    for item in users:
        where = f"{item.origin}: the rule {item.name!r}"
        if not _NAME.fullmatch(item.name) or len(item.name) > _LONGEST_NAME:
            raise CodemodsError(f"{where} needs a short name of lowercase words and hyphens, such as 'require-gpu'")
        if other := by_name.get(item.name):
            owner = f"a rule in {other.origin}" if other.origin else "a built-in transform"
            raise CodemodsError(f"{where} has a name that is taken by {owner}")
        by_name[item.name] = item
    return tuple(as_transform(item, settings.options.get(item.name, {})) for item in by_name.values())


def with_rules_of(root: Path, settings: Settings) -> Settings:
    """The patterns and options under that root win, so that a rule can open a pull request before it is merged."""
    own = load_settings(root)
    names = [table.get("name") for table in own.rules]
    others = (table for table in settings.rules if table.get("name") not in names)
    return replace(settings, rules=(*others, *own.rules), options={**settings.options, **own.options})


def as_transform(item: Rule, options: Table) -> Rule:
    """The result has its options, and is guarded if it is a user's."""
    item = _with_options(item, options)
    return guarded(item) if item.origin else item


def _with_options(item: Rule, table: Table) -> Rule:
    """A rule's options are its keyword-only parameters."""
    parameters = inspect.signature(item.search).parameters.values()
    options = {p.name.replace("_", "-"): p for p in parameters if p.kind is p.KEYWORD_ONLY}
    where = f"[tool.codemods.options.{item.name}]"
    for key, value in table.items():
        if key not in options:
            hint = suggestion(key, options) if options else "That rule has no options."
            raise CodemodsError(f"{where} has no option {key!r}. {hint}")
        default = options[key].default
        kinds = {float: (float, int), tuple: (list,)}.get(type(default), (type(default),))
        if isinstance(default, bool | int | float | str | list | tuple | dict) and type(value) not in kinds:
            raise CodemodsError(f"{where} {key} must be of the same type as its default, {default!r}, not {value!r}")
    if missing := [key for key, option in options.items() if option.default is option.empty and key not in table]:
        message = f"the rule {item.name} needs the option {missing[0]!r}. Set it under {where}."
        return replace(item, search=_reporting("pyproject.toml", message), whole_suite=True)
    values = {options[key].name: value for key, value in table.items()}
    return replace(item, search=partial(item.search, **values)) if values else item


def _reporting(path: str, message: str) -> "partial[list[Finding]]":
    """A rule that cannot run says so when it is selected, and stops no other."""
    return partial(_problem, Problem(path, 0, message))


def _problem(problem: Problem, suite: Suite) -> list[Finding]:
    return [problem]


def _plugin_rules(path: Path) -> tuple[Rule, ...]:
    try:
        return _run_plugin(path, path.read_bytes())
    except OSError as error:
        raise CodemodsError(f"--plugin {path}: {error.strerror}") from None


@cache
def _run_plugin(path: Path, code: bytes) -> tuple[Rule, ...]:
    """The file runs once in each process, and leaves no `__pycache__` in the project."""
    module = ModuleType(f"codemods_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # `dataclasses` looks for it there.
    try:
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
        rules = tuple(replace(item, origin=path.name, plugin=path) for item in _rules_in(module))
    except (Exception, SystemExit) as error:
        raise CodemodsError(f"--plugin {path.name} cannot be loaded: {describe(error, str(path))}") from None
    if not rules:
        raise CodemodsError(f"--plugin {path.name} defines no @rule function and no subclass of LibCST's Codemod")
    return rules


def _rules_in(module: ModuleType) -> list[Rule]:
    values = {id(value): value for value in vars(module).values()}.values()
    classes = [value for value in values if isinstance(value, type) and value.__module__ == module.__name__]
    rules = [value for value in values if isinstance(value, Rule) and value not in TRANSFORMS]
    return [*rules, *_codemod_rules(classes)]


def _codemod_rules(classes: Sequence[type]) -> list[Rule]:
    if not classes or "libcst.codemod" not in sys.modules:  # LibCST is slow to import.
        return []
    from codemods.user_rules.libcst_codemods import codemod_rules

    return codemod_rules(classes)


def _installed_rules() -> Iterator[Rule]:
    for package, point in rule_entry_points():
        origin = f"the package {package}"
        yield from (replace(item, origin=origin) for item in _entry_point_rules(point, origin))


def _entry_point_rules(point: EntryPoint, origin: str) -> list[Rule]:
    try:
        value = point.load()
        if isinstance(value, ModuleType):
            rules = _rules_in(value)
        else:
            rules = [value] if isinstance(value, Rule) else _codemod_rules([value] if isinstance(value, type) else [])
        cause = "it is no rule, no LibCST codemod and no module that defines one"
    except (Exception, SystemExit) as error:
        rules, cause = [], describe(error, "")
    if rules:
        return rules
    message = f"{point.value} cannot be loaded: {cause}"
    name = "-".join(["broken", *re.findall("[a-z0-9]+", point.name.lower())])[:_LONGEST_NAME].rstrip("-")
    return [replace(rule(name, whole_suite=True)(_reporting(origin, message)), summary=message, why="")]
