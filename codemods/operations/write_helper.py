"""These edits turn copies of a test into one helper, and each test into one call of it."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from codemods.edits import excerpts, positions
from codemods.edits.calls import keyword_spans
from codemods.edits.draft import Draft
from codemods.index import syntax
from codemods.index.module import Function
from codemods.operations.home import Home
from codemods.workspace.source import Span


@dataclass(frozen=True)
class Parameter:
    """The helper gains this keyword-only parameter."""

    name: str
    annotation: str
    values: Mapping[Function, str]
    # In each copy, it replaces these values, and these calls gain it under a keyword.
    places: Mapping[Function, Sequence[ast.expr | tuple[ast.expr, str]]]
    default: str = ""  # A copy that left the value out goes on doing so.

    @property
    def declaration(self) -> str:
        equals = " = " if self.annotation else "="
        return self.name + self.annotation + (equals + self.default if self.default else "")


@dataclass(frozen=True)
class Helper:
    name: str
    home: Home
    kept: Function  # The helper gets the text of this copy.
    copies: Sequence[Function]
    parameters: Sequence[Parameter] = ()


def _forwarded(function: Function) -> list[str]:
    """These arguments hand the function's parameters on."""
    arguments = function.node.args
    return [
        *(item.arg for item in syntax.positional_parameters(arguments) if item.arg != function.receiver),
        *([f"*{arguments.vararg.arg}"] if arguments.vararg else []),
        *(f"{item.arg}={item.arg}" for item in arguments.kwonlyargs),
        *([f"**{arguments.kwarg.arg}"] if arguments.kwarg else []),
    ]


def _header(helper: Helper) -> str:
    """The test's own parameters have no defaults here: each test keeps its own, and passes every argument."""
    function = helper.kept
    source, arguments = function.module.source, function.node.args

    def written(item: ast.arg, stars: str = "") -> str:
        return stars + item.arg + (f": {source.segment(item.annotation)}" if item.annotation else "")

    keywords = [*map(written, arguments.kwonlyargs), *(item.declaration for item in helper.parameters)]
    parts = [
        *map(written, arguments.posonlyargs),
        *(["/"] if arguments.posonlyargs else []),
        *map(written, arguments.args),
    ]
    if arguments.vararg or keywords:
        parts.append(written(arguments.vararg, "*") if arguments.vararg else "*")
    parts += [*keywords, *([written(arguments.kwarg, "**")] if arguments.kwarg else [])]
    returns = f" -> {source.segment(function.node.returns)}" if function.node.returns else ""
    prefix = "async " if function.is_async else ""
    return f"{source.indent(function.node.lineno)}{prefix}def {helper.name}({', '.join(parts)}){returns}:\n"


def call_statement(function: Function, callee: str, keywords: Sequence[str]) -> str:
    arguments = _forwarded(function)
    cut = len(arguments) - bool(function.node.args.kwarg)
    returns = any(
        isinstance(node, ast.Return) and not syntax.is_bare_return(node) for node in syntax.statements(function.body)
    )
    prefix = ("return " if returns else "") + ("await " if function.is_async else "")
    return f"{prefix}{callee}({', '.join([*arguments[:cut], *keywords, *arguments[cut:]])})"


def replace_body(draft: Draft, function: Function, statement: str, shared_comments: set[str]) -> None:
    """Comments that the shared code lacks stay here, above the call."""
    file, (first, last) = draft.file(function.module), excerpts.body_lines(function)
    source = file.source
    comments = source.comments_in(first, last)
    file.absorb([comment for comment in comments if comment.words in shared_comments])
    own = [comment.text for comment in comments if comment.words not in shared_comments]
    piece = file.new_code(statement, first, source.indent(function.body[0].lineno))
    file.moves_code = True
    file.replace_lines(first, last, [*(piece.indent + text + piece.newline for text in own), piece.indent, piece])


def parameter_spans(function: Function, parameters: Sequence[Parameter]) -> list[Span]:
    names: dict[ast.expr, str] = {}
    keywords: dict[ast.Call, list[str]] = {}
    for item in parameters:
        for place in item.places[function]:
            if not isinstance(place, tuple):
                names[place] = item.name
            elif isinstance(place[0], ast.Call):
                keywords.setdefault(place[0], []).append(f"{place[1]}={item.name}")
    source = function.module.source
    added = [span for item in keywords.items() for span in keyword_spans(source, *item)]
    return [*excerpts.replacing(source, names), *added]


def write_helper(helper: Helper, draft: Draft) -> None:
    kept = helper.kept
    source, (first, last) = kept.module.source, excerpts.body_lines(kept)
    spans = parameter_spans(kept, helper.parameters)
    helper.home.receive(draft, [(kept, _header(helper) + excerpts.excerpt(source, first, last, spans))])
    shared = {comment.words for comment in source.comments_in(first, positions.bottom_line(source, kept.node))}
    for copy in helper.copies:
        values = [f"{item.name}={item.values[copy]}" for item in helper.parameters if item.values[copy] != item.default]
        replace_body(draft, copy, call_statement(copy, f"{copy.receiver}.{helper.name}", values), shared)
