"""What `codemods tolerance` is asked to do."""

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass

from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.model import CodemodsError
from codemods.transforms.share_tolerances.table import WHOLE_NUMBERS
from codemods.workspace.settings import suggestion


@dataclass(frozen=True)
class Target:
    function: Function
    cls: Class | None  # as named, which may only inherit the function

    @property
    def is_inherited(self) -> bool:
        return self.cls is not self.function.owner

    @property
    def label(self) -> str:
        return f"{self.cls.qualname}.{self.function.name}" if self.cls else self.function.name


def find_target(project: Project, path: str, names: Sequence[str]) -> Target:
    module = project.files.load(path)
    if not module or not project.suite.is_test_code(module):
        raise CodemodsError(f"{path} is not test code, and only test code is edited")
    scope: Module | Class = module
    for index, name in enumerate(names):
        holders: Sequence[Module | Class] = project.hierarchy.lineage(scope) if isinstance(scope, Class) else [scope]
        found = next((member for holder in holders if (member := holder.own(name))), None)
        if isinstance(found, Function) and index == len(names) - 1:
            return Target(found, scope if isinstance(scope, Class) else None)
        if not isinstance(found, Class) or index == len(names) - 1:
            break
        scope = found
    cls_members = [
        (cls, f) for cls in module.all_classes for base in project.hierarchy.lineage(cls) for f in base.functions
    ]
    choices = [
        *(f.name for f in module.functions),
        *(f"{cls.qualname.replace('.', '::')}::{f.name}" for cls, f in cls_members),
    ]
    wanted = "::".join(names)
    raise CodemodsError(f"{path} has no function {wanted!r}. {suggestion(wanted, dict.fromkeys(choices))}")


def parse_settings(settings: Sequence[str]) -> dict[str, str]:
    """Each value as it will be written."""
    values: dict[str, str] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or not name.isidentifier():
            raise CodemodsError(f"--set takes NAME=VALUE, such as atol=1e-2, not {setting!r}")
        try:
            node = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            node = ast.Name("")
        number = node.value if isinstance(node, ast.Constant) else None
        if not isinstance(number, int | float) or isinstance(number, bool) or number == math.inf:
            raise CodemodsError(f"--set {name}: {text!r} is not a number from 0 up")
        if name in WHOLE_NUMBERS and not isinstance(number, int):
            raise CodemodsError(f"--set {name}: {text!r} is not a whole number")
        if values.setdefault(name, ast.get_source_segment(text, node) or text) != ast.get_source_segment(text, node):
            raise CodemodsError(f"--set {name} is given twice, with different values")
    return values
