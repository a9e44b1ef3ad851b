"""Write the `assume`, with the skip's message as its comment."""

import ast

from codemods.edits.draft import Draft, FileDraft
from codemods.edits.positions import colon_before
from codemods.index import syntax
from codemods.index.flow import Condition
from codemods.transforms.hypothesis_assume.rejections import Kind, Rejection


def rewrite(rejection: Rejection, draft: Draft) -> None:
    function, node, guard = rejection.function, rejection.place.statement, rejection.guard
    file = draft.file(function.module)
    source = file.source
    other = [] if not guard else guard.orelse if rejection.place.block is guard.body else guard.body
    is_chain = len(other) == 1 and source.text.startswith("elif", source.start(other[0]))
    if not guard or is_chain or rejection.kind is Kind.IN_EXCEPT:
        reject = file.name(function, node.lineno, "hypothesis.reject", short=True)
        is_inline = source.text[source.line_start(node.lineno) : source.start(node)].strip()
        comment = "" if ";" in is_inline else _comment(file, rejection, node.lineno)
        file.replace(node, f"{comment}{reject}()")
        _drop_unused_name(file, rejection)
        return
    environment, drawn = rejection.halves()
    kept = file.condition([Condition(part.test, not part.holds) for part in drawn])
    assume = f"{file.name(function, guard.lineno, 'hypothesis.assume', short=True)}({kept})"
    if environment:
        is_drawn_first = source.start(drawn[0].test) < source.start(environment[0].test)
        _split(file, guard, file.condition(environment, "or"), assume, is_drawn_first)
        return
    code = _comment(file, rejection, guard.lineno) + assume
    if not other:
        file.replace(guard, code)
    elif other is guard.orelse:
        file.unwrap(source.start(guard), other, code)
    else:
        file.unwrap(source.start(guard), other, code, has_tail=False)
        file.drop_lines(syntax.last_line(other[-1]) + 1, syntax.last_line(guard), source.indent(guard.lineno))


def _split(file: FileDraft, guard: ast.If, environment: str, assume: str, is_drawn_first: bool) -> None:
    """The skip and its message stay, under the environment's half of the condition."""
    file.replace_header(guard, (f"{assume}\n" if is_drawn_first else "") + f"if ({environment}\n):")
    if not is_drawn_first:
        piece = file.new_code(assume, guard.lineno)
        file.append_code(file.source.line_end(syntax.last_line(guard)), piece.newline + piece.indent, piece)


def _drop_unused_name(file: FileDraft, rejection: Rejection) -> None:
    """`except X as error`, where only the skip's message read `error`."""
    source, place = file.source, rejection.place
    for handler in getattr(place.parent.statement, "handlers", ()) if place.parent else ():
        others = [node for node in handler.body if node is not place.statement]
        if handler.body is place.block and handler.name and handler.name not in syntax.names_read(*others):
            end = source.text.rindex(handler.name, source.end(handler.type), colon_before(source, handler.body[0]))
            start = source.text.rindex("as", source.end(handler.type), end)
            file.replace_text(len(source.text[:start].rstrip(" ")), end + len(handler.name), "")


def _comment(file: FileDraft, rejection: Rejection, line: int) -> str:
    skip = rejection.skip
    message = syntax.argument(skip, 0, "reason", "msg") if isinstance(skip, ast.Call) else None
    if message is None:
        return ""
    words = syntax.string_value(message)
    if isinstance(message, ast.JoinedStr):
        words = "".join(
            syntax.string_value(part) or f"{{{ast.unparse(getattr(part, 'value', part))}}}" for part in message.values
        )
    elif isinstance(message, ast.BinOp):
        words = syntax.string_value(message.left)
    elif isinstance(message, ast.Call):
        words = syntax.string_value(getattr(message.func, "value", None))
    above = " ".join(comment.words for comment in file.source.comments_above(line))
    return file.comment(words, line) if words and words not in above else ""
