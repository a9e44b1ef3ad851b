"""Each module or package in this folder that defines a rule is a built-in transform."""

import importlib
import pkgutil

from codemods import transforms
from codemods.api import Rule

# An earlier transform can open the way for a later one. Any that is not listed runs after these.
_ORDER = (
    "explicit-skips",
    "hypothesis-assume",
    "merge-classes",
    "share-tolerances",
    "pytest-asserts",
    "pytest-classes",
    "parametrize",
)


def _built_in_rules() -> tuple[Rule, ...]:
    names = (item.name for item in pkgutil.iter_modules(transforms.__path__, f"{transforms.__name__}."))
    modules = (importlib.import_module(name) for name in names if name != __name__)
    rules = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return tuple(rules[name] for name in dict.fromkeys([*_ORDER, *sorted(rules)]))


TRANSFORMS = _built_in_rules()
