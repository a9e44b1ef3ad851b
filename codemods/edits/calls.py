"""These edits give a function parameters, and a call arguments."""

import ast
from collections.abc import Sequence

from codemods.edits.draft import FileDraft
from codemods.edits.errors import EditError
from codemods.edits.positions import colon_before
from codemods.index import syntax
from codemods.index.module import Function
from codemods.workspace.source import SourceFile, Span, with_line_feeds


def is_annotated(function: Function) -> bool:
    others = [item for item in syntax.parameters(function.node.args) if item.arg != function.receiver]
    return any(item.annotation for item in others) if others else function.node.returns is not None


def keyword_spans(source: SourceFile, call: ast.Call, keywords: Sequence[str]) -> list[Span]:
    """These insertions add keyword arguments at the end of a call."""
    end = source.end(call) - 1
    if call.args and source.end(call.args[0]) > end:  # A lone generator borrows the call's parentheses.
        start = source.start(call.args[0]) + 1
        return [Span(start, start, "("), Span(end, end, f"), {', '.join(keywords)}")]
    while True:
        comment = source.comments.get(source.line_of(end - 1))
        if comment and comment.start < end <= comment.end:
            end = comment.start
        elif source.text[end - 1].isspace():
            end -= 1
        else:
            break
    line, last = source.line_of(end - 1), source.text[end - 1]
    if last == "," and line < syntax.last_line(call) and line > call.lineno:
        rows = "".join(f"{source.newline(line)}{source.indent(line)}{keyword}," for keyword in keywords)
        return [Span(source.line_end(line), source.line_end(line), rows)]
    return [Span(end, end, {"(": "", ",": " "}.get(last, ", ") + ", ".join(keywords))]


def add_keywords(file: FileDraft, call: ast.Call, keywords: Sequence[str]) -> None:
    for span in keyword_spans(file.source, call, keywords):
        file.replace_text(span.start, span.end, span.text)
    file.moves_code = True


def header_with(
    function: Function,
    *,
    keyword_only: Sequence[str] = (),
    positional: Sequence[str] = (),
    at: int | None = None,
    name: str = "",
    without: str = "",
) -> str:
    """The result is the `def` line with more parameters. Positional ones go at that index, or before defaults."""
    source, node = function.module.source, function.node
    text = with_line_feeds(source.text[source.start(node) : colon_before(source, node.body[0]) + 1])
    if text == f"def {function.name}({', '.join(function.parameters)}):" and not keyword_only:
        names = [item for item in function.parameters if item != without]
        index = len(names) if at is None else at
        return f"def {name or function.name}({', '.join([*names[:index], *positional, *names[index:]])}):"
    import libcst as cst  # It is slow to import, and only a header with some layout needs it.

    try:
        definition = cst.ensure_type(cst.parse_statement(f"{text} pass\n"), cst.FunctionDef)
        extra = cst.ensure_type(
            cst.parse_statement(f"def _({', '.join([*positional, *keyword_only])}): pass"), cst.FunctionDef
        )
    except cst.ParserSyntaxError as error:
        raise EditError(f"LibCST cannot read the header of {function.qualname}: {error.message}") from None
    old = definition.params
    listed = [item for item in (*old.params, old.star_arg, *old.kwonly_params) if isinstance(item, cst.Param)]
    has_comma = bool(listed) and isinstance(listed[-1].comma, cst.Comma)
    old = old.with_changes(params=[item for item in old.params if item.name.value != without])
    new = [item.with_changes(comma=cst.MaybeSentinel.DEFAULT) for item in extra.params.params]
    index = sum(item.default is None for item in old.params) if at is None else at - len(old.posonly_params)
    comes_last = not old.star_kwarg and (keyword_only or (index == len(old.params) and not old.kwonly_params))
    if new and comes_last and has_comma:
        new[-1] = new[-1].with_changes(comma=cst.Comma())
    inserted, appended = new[: len(positional)], new[len(positional) :]
    if index < 0:  # The place is before the `/`, and the index counts back from there.
        old = old.with_changes(posonly_params=[*old.posonly_params[:index], *inserted, *old.posonly_params[index:]])
    else:
        old = old.with_changes(params=[*old.params[:index], *inserted, *old.params[index:]])
    parameters = old.with_changes(kwonly_params=[*old.kwonly_params, *appended])
    changed = definition.with_changes(params=parameters, name=cst.Name(name or function.name))
    return cst.Module([]).code_for_node(changed).removesuffix(" pass\n")


def add_keyword_parameters(file: FileDraft, function: Function, parameters: Sequence[str]) -> None:
    source, node = file.source, function.node
    file.replace_range(
        source.start(node), colon_before(source, node.body[0]) + 1, header_with(function, keyword_only=parameters)
    )
    file.moves_code = True
