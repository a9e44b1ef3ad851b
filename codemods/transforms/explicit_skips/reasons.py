"""A skip's reason is in the authors' words where they said why, and else comes from the condition."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from codemods.edits.positions import bottom_line
from codemods.index import known, skips, syntax
from codemods.index.conditions import simplified
from codemods.index.flow import Condition
from codemods.index.guards import certain_imports
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.comments import is_pragma, whole_comment, without_order_to_skip, words_of
from codemods.operations.skip_test.exits import Exit, Kind, Reason
from codemods.transforms.explicit_skips import prose
from codemods.transforms.explicit_skips.precedents import reason_of_other_skips
from codemods.transforms.explicit_skips.switches import switch_values
from codemods.transforms.explicit_skips.wording import condition_in_words
from codemods.workspace.source import Comment

SEE_THE_COMMENT = "see the comment"


def reason_for(project: Project, exit: Exit) -> Reason:
    if exit.kind is Kind.UNRAISED_SKIP:
        skip = skips.unraised_skip(project, exit.function, exit.statement)
        message = syntax.argument(skip, 0, "reason") if isinstance(skip, ast.Call) else None
        return (
            Reason(expression=message) if message and not _text(message) else Reason(_text(message) or _derived(exit))
        )
    printed, derived = _printed(exit), _derived(exit, _values_of_switch(project, exit))
    if printed and (printed.expression or prose.says_more(printed.words, derived)):
        return printed
    comments = (_from_comment(exit, block, derived) for block in _explaining_comments(exit))
    found = next(filter(None, comments), None) or _from_docstring(exit)
    found = found or Reason(reason_of_other_skips(project, exit, derived) or derived, is_derived=True)
    return replace(found, statement=printed.statement if printed else None)


def _text(node: ast.expr | None) -> str:
    return " ".join((syntax.string_value(node) or "").split())


def _printed(exit: Exit) -> Reason | None:
    place = exit.place
    statement = place.block[place.index - 1] if place.index and isinstance(exit.statement, ast.Return) else None
    call = skips.message_in(statement) if statement else None
    if not call or not call.args:
        return None
    texts = [
        _text(argument) for argument in (call.args[:1] if syntax.dotted(call.func) == "warnings.warn" else call.args)
    ]
    if all(texts):
        words = " ".join(texts)
        return Reason(words, statement=statement) if len(texts) == 1 or "%" not in words else None
    message = call.args[0]
    template = message.left if isinstance(message, ast.BinOp) else getattr(syntax.callee(message), "value", None)
    is_text = isinstance(message, ast.JoinedStr) or syntax.string_value(template) is not None
    # A rule of dashes is text too, but gives no reason.
    has_words = any(re.search(r"[^\W\d_]{2}", syntax.string_value(part) or "") for part in syntax.walk(message))
    # Under `if verbose:` the message is not built today, and building it might raise.
    is_usable = is_text and has_words and len(texts) == 1 and not isinstance(statement, ast.If)
    return Reason(expression=message, statement=statement) if is_usable else None


def _explaining_comments(exit: Exit) -> Iterator[list[Comment]]:
    """The nearest comes first. The further one stands from the exit, the more plainly it must say why."""
    source, function, node = exit.function.module.source, exit.function.node, exit.place.statement

    def beside(line: int) -> list[Comment]:
        return [comment for comment in source.comments_in(line, line) if not comment.own_line]

    def above(line: int) -> list[Comment]:
        plain = [comment for comment in source.comments_above(line) if not is_pragma(comment)]
        return whole_comment(source, plain[-1]) if plain else []

    def if_it_says_why(*blocks: list[Comment]) -> list[list[Comment]]:
        return [block for block in blocks if prose.SAYS_WHY.search(words_of(block))]

    def if_it_explains_the_condition(block: list[Comment]) -> list[list[Comment]]:
        words, condition = words_of(block), " ".join(ast.unparse(item.test) for item in exit.conditions)
        is_related = prose.SAYS_WHY.search(words) and prose.terms(words) & prose.terms(f"{condition} {_derived(exit)}")
        return [block] if is_related or prose.SAYS_WHY_NOT.search(words) else []

    line, outer = node.lineno, exit.place.parent.statement if exit.place.parent else None
    if isinstance(node, ast.If):
        yield from (*if_it_says_why(beside(line)), *if_it_explains_the_condition(above(line)))
    elif exit.is_empty:
        inside = source.comments_in(function.lineno + 1, bottom_line(source, function))
        yield from (whole_comment(source, comment) for comment in inside if comment.own_line)
        yield from (beside(line), beside(function.lineno))
        if not _heads_a_run(exit.function):
            yield from if_it_says_why(above(syntax.first_line(function)))
    elif not outer:
        yield from (beside(line), *if_it_says_why(above(line)))
    else:
        yield from (beside(line), above(line) if line > outer.lineno else [])
        if isinstance(outer, ast.If) and exit.place.block is outer.body and not outer.orelse:
            yield from (beside(syntax.last_line(outer.test)), *if_it_explains_the_condition(above(outer.lineno)))
            if exit.skipped:
                below = source.comments_in(syntax.last_line(outer) + 1, syntax.first_line(exit.skipped[0]) - 1)
                block = whole_comment(source, below[0]) if below else []
                is_apart = block and source.is_blank(block[-1].line + 1)
                if is_apart and prose.IS_ABOUT_SKIPPING.search(words_of(block)):
                    yield block


def _siblings(function: Function) -> tuple[list[Function], list[Function]]:
    """The result holds the functions before it, nearest first, and those after it."""
    functions = (function.owner or function.module).functions
    index = functions.index(function)
    return functions[:index][::-1], functions[index + 1 :]


def _comment_above(function: Function) -> list[Comment]:
    return function.module.source.comments_above(syntax.first_line(function.node))


def _comments_before(function: Function) -> list[Comment]:
    """In a class, a heading counts too, although a blank line sets it apart."""
    previous = _previous_statements(function.owner).get(function.node) if function.owner else None
    if not previous:
        return _comment_above(function)
    source, first = function.module.source, syntax.first_line(function.node)
    between = source.comments_in(syntax.last_line(previous) + 1, first - 1)
    return [comment for comment in between if source.indent(comment.line) == source.indent(first)]


@remembered
def _previous_statements(cls: Class) -> dict[ast.stmt, ast.stmt]:
    return {node: previous for previous, node in pairwise(cls.node.body)}


def _heads_a_run(function: Function) -> bool:
    """A comment above the first of several empty tests is about all of them, and so stays."""
    return any(skips.is_empty(other) and not _comment_above(other) for other in _siblings(function)[1][:1])


def _from_comment(exit: Exit, block: list[Comment], derived: str) -> Reason | None:
    words = words_of(block)
    if any(is_pragma(comment) or prose.is_code(comment.words) for comment in block) or re.search(r"[-=*#~]{4}", words):
        return None
    # A note of work to do is a reason only if it is nothing more.
    says_why = prose.SAYS_WHY.search(words) or (exit.is_empty and prose.NAMES_WHAT_IS_MISSING.search(words))
    if prose.MARKER.search(words) and ("://" in words or prose.MARKER.search(words, 1) or not says_why):
        return None
    if not prose.may_be_reason(words) or prose.IS_SIGNED.search(words) or prose.runs_on([c.words for c in block]):
        return None
    if prose.only_orders_a_skip(words, derived):
        return None
    return Reason(without_order_to_skip(words), comments=tuple(block))


def _from_docstring(exit: Exit) -> Reason | None:
    words = " ".join((ast.get_docstring(exit.function.node) or "").partition("\n\n")[0].split())
    is_about_exit = (exit.is_empty or exit.kind is Kind.DISABLED) and prose.SAYS_WHY.search(words)
    return Reason(words) if is_about_exit and prose.may_be_reason(words) else None


def _derived(exit: Exit, values: Sequence[object] = ()) -> str:
    if exit.attempt:
        names = dict.fromkeys(_imported_by(exit.function, exit.attempt))
        outermost = (name for name in names if not name.startswith(tuple(f"{other}." for other in names)))
        return f"requires {' and '.join(outermost)}"
    if not all(isinstance(condition.test, ast.Constant) for condition in exit.conditions):
        return condition_in_words(exit.function, _telling_conditions(exit), values)
    what = "empty test" if exit.kind is Kind.EMPTY_TEST else "disabled"
    if _has_unused_explanation(exit):
        return f"{what}, {SEE_THE_COMMENT}"
    return f"{what}, no reason given"


def _values_of_switch(project: Project, exit: Exit) -> list[object]:
    conditions = exit.conditions
    return switch_values(project, exit.function, simplified(conditions[0]).test) if len(conditions) == 1 else []


def _telling_conditions(exit: Exit) -> list[Condition]:
    """In an `elif`, the branches that were not taken tell the reader nothing."""
    conditions = exit.conditions
    return [condition for condition in conditions if condition.holds] if conditions[-1].holds else conditions


def _imported_by(function: Function, attempt: ast.Try) -> Iterator[str]:
    for node in attempt.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            # A module of the standard library is there, and so is a package that the file imports anyway.
            module = node.module or ""
            if module and not known.is_standard(module) and module not in certain_imports(function.module):
                yield module
            else:
                yield from (f"{module}.{alias.name}".lstrip(".") for alias in node.names)


def _has_unused_explanation(exit: Exit) -> bool:
    """A comment that was too long to be the reason, or that several tests share, may still explain the skip."""
    function = exit.function
    last = bottom_line(function.module.source, function.node) if exit.is_empty else exit.statement.lineno
    comments = [*function.module.source.comments_in(function.node.lineno, last), *_comments_before(function)]
    for other in _siblings(function)[0] if exit.is_empty and not comments else ():
        if not skips.is_empty(other) or (comments := _comments_before(other)):
            break
    words = prose_of(comments)
    if (prose.SAYS_WHY.search(words) or prose.MARKER.search(words)) and prose.has_content(words):
        return True
    return bool(function.owner and prose.TELLS_OF_TROUBLE.search(_introduction(function.owner)))


@remembered
def _introduction(cls: Class) -> str:
    """These are the class's docstring, and its comments before the first method."""
    comments = cls.module.source.comments_in(cls.node.lineno, syntax.first_line(cls.functions[0].node) - 1)
    return f"{ast.get_docstring(cls.node) or ''} {prose_of(comments)}"


def prose_of(comments: list[Comment]) -> str:
    return words_of([comment for comment in comments if not is_pragma(comment) and not prose.is_code(comment.words)])
