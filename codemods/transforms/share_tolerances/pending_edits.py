"""`codemods tolerance` gathers its edits for all tolerances first, since each header and call is edited once."""

import ast
from dataclasses import dataclass, field

from codemods.edits import calls, classes, excerpts
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.definitions import defaults_of
from codemods.index.module import Class, Function
from codemods.index.tolerances.slots import Slot
from codemods.transforms.share_tolerances import naming
from codemods.transforms.share_tolerances.rows import add_columns
from codemods.transforms.share_tolerances.target import Target


@dataclass
class PendingEdits:
    # Each new parameter has a name, a kind and a default.
    parameters: dict[Function, list[tuple[str, str, str]]] = field(default_factory=dict)
    keywords: dict[tuple[Function, ast.Call], list[str]] = field(default_factory=dict)
    values: dict[tuple[Function, ast.expr], str] = field(default_factory=dict)
    override: list[str] = field(default_factory=list)  # A new override passes these keywords to `super()`.
    columns: dict[str, tuple[str, str]] = field(default_factory=dict)  # The target's table gains these.

    def give(self, function: Function, slot: Slot, text: str) -> None:
        if slot.node:
            self.values[function, slot.node] = text
        elif isinstance(slot.site, ast.Call):
            self.keywords.setdefault((function, slot.site), []).append(f"{slot.keyword}={text}")

    @property
    def functions(self) -> list[Function]:
        return list(dict.fromkeys([*self.parameters, *(f for f, _ in self.keywords), *(f for f, _ in self.values)]))


def write(target: Target, edits: PendingEdits, draft: Draft) -> None:
    for function, parameters in edits.parameters.items():
        file = draft.file(function.module)
        calls.add_keyword_parameters(file, function, [naming.declaration(file, function, *item) for item in parameters])
    for (function, call), keywords in edits.keywords.items():
        calls.add_keywords(draft.file(function.module), call, keywords)
    for (function, node), text in edits.values.items():
        file = draft.file(function.module)
        file.replace_text(file.source.start(node), file.source.end(node), text)
        file.moves_code = True
    if edits.columns and target.row:
        add_columns(draft.file(target.function.module), target.row, edits.columns)
    if edits.override and target.cls:
        _write_override(target.function, target.cls, edits.override, draft)


def _write_override(function: Function, cls: Class, keywords: list[str], draft: Draft) -> None:
    """It repeats the decorators, since marks are not inherited, and only the parameters that the runner fills."""
    file, source = draft.file(cls.module), function.module.source
    starred = [item.arg for item in (function.node.args.vararg, function.node.args.kwarg) if item]
    required = [name for name in function.parameters if name not in defaults_of(function) and name not in starred]
    is_async = function.is_async
    indent, returns = classes.member_indent(cls), " -> None" if function.node.returns else ""
    old = source.indent(function.node.lineno)
    decorators = (
        excerpts.excerpt(source, syntax.first_line(function.node), function.node.lineno - 1)
        if function.node.decorator_list
        else ""
    )
    arguments = [*(f"{name}={name}" for name in required[1:]), *keywords]
    call = f"{'await ' * is_async}super().{function.name}({', '.join(arguments)})"
    header = f"{indent}{'async ' * is_async}def {function.name}({', '.join(required)}){returns}:\n"
    classes.add_methods(
        file, cls, [excerpts.reindent(decorators, old, indent) + f"{header}{indent}{file.style.indent}{call}\n"]
    )
