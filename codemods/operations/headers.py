"""These operations edit the header of a function, a class or a `with`, and leave its body as it is."""

import ast
import re
from collections.abc import Iterator

from codemods.edits.draft import Draft
from codemods.edits.positions import colon_before, offset_of_name
from codemods.index import syntax
from codemods.index.module import Function, Module
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_parameter import wrapper_concerns
from codemods.operations.operation import Concern, Operation, checked


def replace_name(module: Module, node: syntax.Definition | ast.Attribute, name: str) -> Operation:
    """Only this one spelling of the name changes."""
    old = node.attr if isinstance(node, ast.Attribute) else node.name
    start = offset_of_name(module.source, node, old)
    return Operation(lambda draft: draft.file(module).replace_text(start, start + len(old), name), (module.path,))


def remove_base(module: Module, cls: ast.ClassDef, base: ast.expr) -> Operation:
    """The parentheses go with the last base, and comments stay."""
    source = module.source
    items: list[ast.expr | ast.keyword] = [*cls.bases, *cls.keywords]
    index, start, end = items.index(base), source.start(base), source.end(base)
    if len(items) == 1:
        wide = source.text.rindex("(", source.start(cls), start), colon_before(source, cls.body[0])
    elif index + 1 < len(items):
        wide = start, source.start(items[index + 1])
    else:
        wide = source.end(items[index - 1]), end
    if "#" not in source.text[wide[0] : wide[1]]:
        start, end = wide
    elif comma := re.compile(r"\s*,").match(source.text, end):
        end = comma.end()

    def edit(draft: Draft) -> None:
        draft.file(module).replace_text(start, end, "")

    return Operation(edit, (module.path,))


def remove_target(module: Module, item: ast.withitem) -> Operation:
    """This takes `as name` from an item of a `with`."""
    assert item.optional_vars
    source, end = module.source, module.source.end(item.optional_vars)
    start = source.text.rindex("as", 0, source.start(item.optional_vars))
    if "#" not in source.text[source.end(item.context_expr) : start]:  # A comment needs its line break.
        start = len(source.text[:start].rstrip(" \t\r\n\\"))
    return Operation(lambda draft: draft.file(module).replace_text(start, end, ""), (module.path,))


def request_fixture(project: Project, function: Function, name: str) -> Operation:
    """The new parameter follows the last one without a default, and so also those that `mock.patch` fills."""
    source, arguments = function.module.source, function.node.args
    positional = syntax.positional_parameters(arguments)
    required = positional[: len(positional) - len(arguments.defaults)]

    def concerns() -> Iterator[Concern]:
        if name in function.locals or name in function.globals:
            yield Decline("name-taken", f"{function.name} uses the name {name} already.")
        if arguments.vararg or arguments.posonlyargs:
            yield Decline("parameters", f"pytest could not pass {name} to {function.name} by its name.")
        if uses := project.uses.of(function):
            yield Decline("referenced", f"{function.name} is used at {uses[0].where}, which would not pass {name}.")
        yield from wrapper_concerns(project, function)

    def edit(draft: Draft) -> None:
        offset = source.end(required[-1]) if required else source.text.index("(", source.start(function.node)) + 1
        has_others = bool(syntax.parameters(arguments))
        text = f", {name}" if required else f"{name}, " if has_others else name
        draft.file(function.module).replace_text(offset, offset, text)
        draft.file(function.module).moves_code = True

    return Operation(edit, (function.module.path,), checked(concerns()))
