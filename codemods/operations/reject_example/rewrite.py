"""This writes the `assume` or the `reject()`."""

import ast

from codemods.edits.draft import Draft, FileDraft
from codemods.edits.positions import colon_before
from codemods.index import syntax
from codemods.index.flow import Condition
from codemods.index.project import Project
from codemods.operations.comments import is_pragma
from codemods.operations.reject_example.drawn import Computed, Origins
from codemods.operations.reject_example.rejections import Rejection
from codemods.operations.reject_example.strategies import Scale, samples
from codemods.operations.reject_example.values import UnknownError


def rewrite(rejection: Rejection, comment: str, draft: Draft) -> None:
    function, node, guard = rejection.function, rejection.place.statement, rejection.replaceable_guard
    file = draft.file(function.module)
    source = file.source
    if not guard:
        reject = file.name(function, node.lineno, "hypothesis.reject", short=True)
        # A pragma above the statement applies to the line below it.
        has_room = ";" not in source.text_before(node) and not any(map(is_pragma, source.comments_above(node.lineno)))
        above = file.comment(comment, node.lineno) if has_room else ""
        file.replace(node, f"{above}{reject}()")
        _drop_unused_name(file, rejection)
        return
    environment, drawn = rejection.halves()
    kept = file.condition([Condition(part.test, not part.holds) for part in drawn], integers=_integers(file, rejection))
    assume = f"{file.name(function, guard.lineno, 'hypothesis.assume', short=True)}({kept})"
    if environment:
        is_drawn_first = source.start(drawn[0].test) < source.start(environment[0].test)
        _split(file, guard, file.condition(environment, "or"), assume, is_drawn_first)
        return
    code = file.comment(comment, guard.lineno) + assume
    other = rejection.place.other_branch
    if not other:
        file.replace(guard, code)
    elif other is guard.orelse:
        file.unwrap(source.start(guard), other, code)
    else:
        # The comments of the `else` say why the example goes, and so move up to the `assume`.
        comments = source.comments_in(source.line_of(colon_before(source, node)), syntax.last_line(guard))
        file.absorb(comments)
        file.unwrap(source.start(guard), other, "".join(f"{item.text}\n" for item in comments) + code, has_tail=False)
        file.drop_lines(syntax.last_line(other[-1]) + 1, syntax.last_line(guard), source.indent(guard.lineno))


def _integers(file: FileDraft, rejection: Rejection) -> set[str]:
    """These variables of the condition are drawn as whole numbers, so none can be NaN."""
    names = [node for node in syntax.walk(rejection.place.conditions[-1].test) if isinstance(node, ast.Name)]
    return {name.id for name in names if all(_is_integer(file.project, o, name) for o in rejection.origins)}


def _is_integer(project: Project, origins: Origins, name: ast.Name) -> bool:
    origin = origins.value_of(name)
    if isinstance(origin, Computed):
        return isinstance(origin.node, ast.Name) and _is_integer(project, origin.origins, origin.node)
    try:
        return bool(
            origin and all(type(value) is int for value in samples(project, origin.scope, origin.node, Scale.LARGE))
        )
    except UnknownError:
        return False


def _split(file: FileDraft, guard: ast.If, environment: str, assume: str, is_drawn_first: bool) -> None:
    """The skip and its message stay, under the environment's half of the condition."""
    file.replace_header(guard, (f"{assume}\n" if is_drawn_first else "") + f"if ({environment}\n):")
    if not is_drawn_first:
        piece = file.new_code(assume, guard.lineno)
        file.append_code(file.source.line_end(syntax.last_line(guard)), piece.newline + piece.indent, piece)


def _drop_unused_name(file: FileDraft, rejection: Rejection) -> None:
    """`except X as error` loses its name where only the skip's message read it."""
    source, place = file.source, rejection.place
    for handler in getattr(place.parent.statement, "handlers", ()) if place.parent else ():
        others = [node for node in handler.body if node is not place.statement]
        if handler.body is place.block and handler.name and handler.name not in syntax.names_read(*others):
            end = source.text.rindex(handler.name, source.end(handler.type), colon_before(source, handler.body[0]))
            start = source.text.rindex("as", source.end(handler.type), end)
            file.replace_text(len(source.text[:start].rstrip(" ")), end + len(handler.name), "")
