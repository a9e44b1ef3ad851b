"""The reason for a skip: in the authors' words where they left any, else from the condition."""

import ast
import re
from dataclasses import dataclass

from codemods.edits.text import PRAGMA
from codemods.index import syntax
from codemods.index.flow import Condition
from codemods.index.module import Function
from codemods.transforms.explicit_skips.exits import Exit, Kind, message_in
from codemods.workspace.source import Comment

_LONGEST = 160
_DESCRIBES_THE_TEST = re.compile(
    r"(this )?(test(s|ing)?|check(s|ing)?|verif(y|ies)|ensures?|make sure|regression)\b(?!.*\b(only|not|skip\w*|n't)\b)"
    r"|(see|issue|bug|sf|bpo|gh|https?)\b|(?!.*\bskip).*\bshould\b",
    re.IGNORECASE,
)
_SAYS_WHY = re.compile(
    r"\b(not?|only|skip\w*|unsupported|unavailable|disabled?|broken|cannot|overrid\w+|todo|fixme|needs?|requires?)\b|n't",
    re.IGNORECASE,
)
_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Is: ast.IsNot}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}


@dataclass(frozen=True)
class Reason:
    words: str = ""
    expression: ast.expr | None = None  # a message that is computed
    comments: tuple[Comment, ...] = ()  # these and the statement go, since the reason now says it
    statement: ast.stmt | None = None


def reason_for(exit: Exit) -> Reason:
    found = _printed(exit) or next(filter(None, map(_from_comments, _comment_blocks(exit))), None)
    return found or _from_docstring(exit) or Reason(_made_up(exit))


def _printed(exit: Exit) -> Reason | None:
    place = exit.place
    statement = place.block[place.index - 1] if place.index and exit.kind in (Kind.GUARD, Kind.DISABLED) else None
    call = message_in(statement) if statement else None
    if not call or not call.args:
        return None
    is_warning = syntax.dotted(call.func) == "warnings.warn"
    texts = [syntax.string_value(argument) for argument in call.args[: 1 if is_warning else None]]
    if all(texts):
        words = " ".join(" ".join(filter(None, texts)).split())
        return Reason(words, statement=statement) if words and (len(texts) == 1 or "%" not in words) else None
    message = call.args[0]
    template = (
        message.left if isinstance(message, ast.BinOp) else getattr(getattr(message, "func", None), "value", None)
    )
    is_text = isinstance(message, ast.JoinedStr) or syntax.string_value(template) is not None
    # Under `if verbose:` the message is not built today, and building it might raise.
    is_usable = is_text and len(texts) == 1 and not isinstance(statement, ast.If)
    return Reason(expression=message, statement=statement) if is_usable else None


def _comment_blocks(exit: Exit) -> list[list[Comment]]:
    """The places where authors explain an exit, nearest first."""
    source, function, node = exit.function.module.source, exit.function.node, exit.place.statement

    def beside(line: int) -> list[Comment]:
        return [comment for comment in source.comments_in(line, line) if not comment.own_line]

    def telling(block: list[Comment]) -> list[Comment]:
        words = " ".join(comment.words for comment in block)
        return [] if _DESCRIBES_THE_TEST.match(words) or (len(block) > 2 and not _SAYS_WHY.search(words)) else block

    line = node.lineno
    if isinstance(node, ast.If):  # these comments more often describe the body than the condition
        blocks = [beside(line), source.comments_above(line)]
        return [block for block in blocks if _SAYS_WHY.search(" ".join(comment.words for comment in telling(block)))]
    if exit.is_empty:
        inside = [c for c in source.comments_in(function.lineno + 1, line) if c.own_line]
        above = source.comments_above(syntax.first_line(function))
        says_why = _SAYS_WHY.search(" ".join(comment.words for comment in above))
        return [inside, beside(line), beside(function.lineno), above if says_why else []]
    guard = exit.place.parent.statement if exit.place.parent else None
    if not isinstance(guard, ast.If):
        return [beside(line), telling(source.comments_above(line))]
    above_exit = source.comments_above(line) if line > guard.lineno else []
    is_whole_if = exit.place.block is guard.body and not guard.orelse
    on_the_if = [beside(syntax.last_line(guard.test)), telling(source.comments_above(guard.lineno))]
    return [beside(line), above_exit, *(on_the_if if is_whole_if else [])]


def _from_comments(block: list[Comment]) -> Reason | None:
    prose = [comment for comment in block if not PRAGMA.match(comment.words)]
    if any(_is_code(comment.words) for comment in prose):
        return None
    words = " ".join(" ".join(re.split(r"\s#\s*(?=noqa|pragma|type:)", c.words)[0] for c in prose).split())
    if not re.search(r"[^\W\d_]", words) or re.search(r"[-=*#~]{4}", words):
        return None
    short = _shortened(words)
    is_whole = short == words and not any(PRAGMA.search(comment.words) for comment in prose)
    return Reason(short, comments=tuple(prose) if is_whole else ()) if short else None


def _is_code(words: str) -> bool:
    if not re.search(r"^[\w.]+\(.*\)$|^[\w.\[\], ]+ [-+]?= \S|^(assert|import|return|def|@)\b|^@", words):
        return False
    try:
        ast.parse(words.removeprefix("@") + (" pass" if words.endswith(":") else ""))
    except (SyntaxError, ValueError):
        return words.endswith(("(", "[", "{", ","))
    return True


def _shortened(words: str) -> str:
    """The words if they are few, else their first sentence if that is short and says why, else nothing."""
    sentence = words if len(words) <= _LONGEST else re.split(r"(?<=[a-z)`]{2}[.!?]) ", words)[0]
    return sentence if len(sentence) <= _LONGEST and (sentence == words or _SAYS_WHY.search(sentence)) else ""


def _from_docstring(exit: Exit) -> Reason | None:
    """Only where it is about the exit: the docstring of a test with a body describes that body."""
    words = " ".join((ast.get_docstring(exit.function.node) or "").partition("\n\n")[0].split())
    is_about_exit = exit.is_empty or (exit.kind is Kind.DISABLED and _SAYS_WHY.search(words))
    return Reason(_shortened(words)) if is_about_exit and _shortened(words) else None


def _made_up(exit: Exit) -> str:
    function = exit.function
    if exit.kind is Kind.EMPTY_OVERRIDE and function.owner:
        return f"not applicable to {function.owner.name}"
    if not exit.conditions:
        return "not implemented" if exit.is_empty else "disabled"
    conditions = [_simplified(condition) for condition in exit.conditions]
    if len(conditions) == 1 and (needed := _requirement(function, conditions[0])):
        return f"requires {needed}"
    return f"not supported when {' and '.join(_in_words(item, len(conditions) > 1) for item in conditions)}"


def _simplified(condition: Condition) -> Condition:
    test, holds = condition.test, condition.holds
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return _simplified(Condition(test.operand, not holds))
    if not holds and isinstance(test, ast.Compare) and len(test.ops) == 1 and type(test.ops[0]) in _OPPOSITES:
        return Condition(ast.Compare(test.left, [_OPPOSITES[type(test.ops[0])]()], test.comparators), True)
    return condition


def _requirement(function: Function, condition: Condition) -> str | None:
    test = condition.test
    is_global = function.locals.isdisjoint(syntax.names_read(test))
    if condition.holds and isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.NotIn):
        return ast.unparse(_simplified(Condition(test, False)).test) if len(test.ops) == 1 else None
    if condition.holds:
        is_missing = (
            isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Is) and syntax.is_none(test.comparators[0])
        )
        return ast.unparse(test.left) if isinstance(test, ast.Compare) and is_missing and is_global else None
    if isinstance(test, ast.Call) and syntax.dotted(test.func) == "hasattr" and len(test.args) == 2:
        attribute = syntax.string_value(test.args[1])
        return f"{ast.unparse(test.args[0])}.{attribute}" if attribute else ast.unparse(test)
    if isinstance(test, ast.BoolOp):
        word = " and " if isinstance(test.op, ast.And) else " or "
        return word.join(_requirement(function, Condition(value, False)) or _bracketed(value) for value in test.values)
    return None if syntax.dotted(test) and not is_global else ast.unparse(test)


def _bracketed(node: ast.expr) -> str:
    return f"({ast.unparse(node)})" if isinstance(node, ast.BoolOp) else ast.unparse(node)


def _in_words(condition: Condition, is_one_of_several: bool) -> str:
    test = condition.test
    if not condition.holds:
        return f"{_bracketed(test)} is false"
    if syntax.dotted(test):
        return f"{ast.unparse(test)} is true"
    return _bracketed(test) if is_one_of_several else ast.unparse(test)
