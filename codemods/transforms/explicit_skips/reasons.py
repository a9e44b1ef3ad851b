"""A skip's reason is in the authors' words where they said why, and else comes from the condition."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from codemods.index import known, skips, syntax
from codemods.index.flow import Condition
from codemods.index.guards import certain_imports
from codemods.index.memo import remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.operations.comments import is_pragma, whole_comment, words_of
from codemods.operations.operation import Doubt
from codemods.operations.skip_test.exits import Exit, Kind, Reason
from codemods.transforms.explicit_skips.wording import condition_in_words
from codemods.workspace.source import Comment

_LONGEST = 200
_LONGEST_QUOTE = 80
_SEE_THE_COMMENT = "see the comment"
_DESCRIBES_THE_TEST = re.compile(
    r"(?i)(this )?(test(s|ing)?|check(s|ing)?|verif(y|ies)|ensures?|make sure|regression)\b"
    r"(?!.*\b(skip\w*|only|requires?|needs?|(is|are) not (supported|applicable|relevant|needed))\b)"
    r"|(see|issue|bug|sf|bpo|gh|https?)\b|(?!.*(\bskip|(\bnot|n't) (appl|support|relevant))).*\b(should|must)(n't)?\b"
)
_SAYS_WHY = re.compile(
    r"(?i)\b(not?|only|skip\w*|un(supported|available|stable|reliable)|disabled?|broken|cannot|needs?|requires?|required"
    r"|because|since|lacks?|missing|fails?|failing|flaky|slow|incompatible|irrelevant|n/a|unused|deprecated)\b|n't"
)
# A comment above a guard may be about the whole test, so it must say this much or name what the condition names.
_SAYS_WHY_NOT = re.compile(
    r"(?i)\bskip|\b(requires?|needs?|un(supported|available)|incompatible)\b"
    r"|\bonly (run|test|appl|work|support|avail|relevant|on|for|if|when)"
    r"|(\bnot|n't|\bcannot) (\w+ )?(support|avail|appl|implement|work|run|test|have|relevant|compatible)"
    r"|\b(has|have) no\b"
)
# A comment below a guard is more often about the code that follows it.
_IS_ABOUT_SKIPPING = re.compile(r"(?i)\bskip|\b(not|n't) (test|run)|\bonly (run|test|appl)")
_IS_SIGNED = re.compile(r"\bI(?: (?:am|think|don't|do|have|can|was)|'m|'ve)\b|\b\d{4}-\d\d-\d\d\W*$")
_MARKER = re.compile(r"\b(TODO|FIXME|XXX)\b")
_NAMES_WHAT_IS_MISSING = re.compile(r"(?i)\b(support|implement|(re-?)?enable|fix)\w* \w")
_EMPTY_WORDS = frozenset(
    {"a", "an", "the", "this", "these", "it", "that", "test", "tests", "case", "for", "now", "here", "so", "just", "we"}
    | {"skip", "skips", "skipped", "skipping", "disable", "disabled", "ignore", "pass", "return", "early", "exit"}
    | {"override", "overrides", "overridden", "overriding", "overwrite", "parent", "base", "class", "method", "from"}
    | {"do", "nothing", "to", "todo", "fixme", "xxx", "note", "is", "of", "in", "temporarily", "rest", "noop"}
)


def reason_for(project: Project, exit: Exit) -> Reason:
    if exit.kind is Kind.UNRAISED_SKIP:
        skip = skips.unraised_skip(project, exit.function, exit.statement)
        message = syntax.argument(skip, 0, "reason") if isinstance(skip, ast.Call) else None
        return (
            Reason(expression=message) if message and not _text(message) else Reason(_text(message) or _derived(exit))
        )
    printed = _printed(exit)
    if printed and (printed.expression or _has_content(printed.words)):
        return printed
    comments = (_from_comment(exit, block) for block in _explaining_comments(exit))
    found = next(filter(None, comments), None) or _from_docstring(exit)
    return replace(found or Reason(_derived(exit), is_derived=True), statement=printed.statement if printed else None)


def wording_doubts(exit: Exit, reason: Reason) -> Iterator[Doubt]:
    if not reason.is_derived:
        return
    if reason.words.endswith(_SEE_THE_COMMENT):
        yield Doubt("A comment may say why, but does not fit as the reason; put its point into the skip.")
    elif len(reason.words) > _LONGEST_QUOTE or _quotes_a_local(exit, reason):
        yield Doubt("The reason only quotes the condition's code; see whether words would say more.")


def _quotes_a_local(exit: Exit, reason: Reason) -> bool:
    """In a test report, `is_ready(r)`, `row[0]` and `r.head.size` mean nothing without the test's source."""
    locals_ = exit.function.locals - {exit.function.receiver}
    return any(
        syntax.names_read(*_subjects_of(node)) & locals_ and ast.unparse(node) in reason.words
        for condition in exit.conditions
        for node in syntax.walk(condition.test)
    )


def _subjects_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call(args=arguments):
            return arguments
        case ast.Subscript(subject) | ast.Attribute(ast.Attribute(subject)):
            return [subject]
    return []


def _text(node: ast.expr | None) -> str:
    return " ".join((syntax.string_value(node) or "").split())


def _has_content(words: str) -> bool:
    """Words such as "Skip this test" say nothing that the skip does not."""
    return not set(re.findall(r"[^\W\d_]+", re.sub(r"https?://\S+|\b[Nn]o-op", "", words).lower())) <= _EMPTY_WORDS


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
    # Under `if verbose:` the message is not built today, and building it might raise.
    is_usable = is_text and len(texts) == 1 and not isinstance(statement, ast.If)
    return Reason(expression=message, statement=statement) if is_usable else None


def _explaining_comments(exit: Exit) -> Iterator[list[Comment]]:
    """The nearest comes first. The further one stands from the exit, the more plainly it must say why."""
    source, function, node = exit.function.module.source, exit.function.node, exit.place.statement

    def beside(line: int) -> list[Comment]:
        return [comment for comment in source.comments_in(line, line) if not comment.own_line]

    def above(line: int) -> list[Comment]:
        prose = [comment for comment in source.comments_above(line) if not is_pragma(comment)]
        return whole_comment(source, prose[-1]) if prose else []

    def if_it_says_why(*blocks: list[Comment]) -> list[list[Comment]]:
        return [block for block in blocks if _SAYS_WHY.search(words_of(block))]

    def if_it_explains_the_condition(block: list[Comment]) -> list[list[Comment]]:
        words, condition = words_of(block), " ".join(ast.unparse(item.test) for item in exit.conditions)
        is_related = _SAYS_WHY.search(words) and _terms(words) & _terms(f"{condition} {_derived(exit)}")
        return [block] if is_related or _SAYS_WHY_NOT.search(words) else []

    line, outer = node.lineno, exit.place.parent.statement if exit.place.parent else None
    if isinstance(node, ast.If):
        yield from (*if_it_says_why(beside(line)), *if_it_explains_the_condition(above(line)))
    elif exit.is_empty:
        yield from (whole_comment(source, c) for c in source.comments_in(function.lineno + 1, line) if c.own_line)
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
                if is_apart and _IS_ABOUT_SKIPPING.search(words_of(block)):
                    yield block


def _terms(text: str) -> set[str]:
    common = {"not", "self", "and", "has", "does", "run", "when", "none", "true", "false"}
    return set(re.findall(r"[a-z]{3,}", text.lower())) - _EMPTY_WORDS - common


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


def _from_comment(exit: Exit, block: list[Comment]) -> Reason | None:
    words = words_of(block)
    if any(is_pragma(comment) or _is_code(comment.words) for comment in block) or re.search(r"[-=*#~]{4}", words):
        return None
    # A note of work to do is a reason only if it is nothing more.
    says_why = _SAYS_WHY.search(words) or (exit.is_empty and _NAMES_WHAT_IS_MISSING.search(words))
    if _MARKER.search(words) and ("://" in words or _MARKER.search(words, 1) or not says_why):
        return None
    return Reason(words, comments=tuple(block)) if _may_be_reason(words) and not _IS_SIGNED.search(words) else None


def _may_be_reason(words: str) -> bool:
    return len(words) <= _LONGEST and _has_content(words) and not _DESCRIBES_THE_TEST.match(words)


def _is_code(words: str) -> bool:
    if not re.search(r"^[\w.]+\(.*\)$|^[\w.\[\], ]+ [-+]?= \S|^(assert|import|return|def|@)\b|^@", words):
        return False
    try:
        ast.parse(words.removeprefix("@") + (" pass" if words.endswith(":") else ""))
    except (SyntaxError, ValueError):
        return words.endswith(("(", "[", "{", ","))
    return True


def _from_docstring(exit: Exit) -> Reason | None:
    words = " ".join((ast.get_docstring(exit.function.node) or "").partition("\n\n")[0].split())
    is_about_exit = (exit.is_empty or exit.kind is Kind.DISABLED) and _SAYS_WHY.search(words)
    return Reason(words) if is_about_exit and _may_be_reason(words) else None


def _derived(exit: Exit) -> str:
    if exit.attempt:
        return f"requires {' and '.join(dict.fromkeys(_imported_by(exit.function, exit.attempt)))}"
    if not all(isinstance(condition.test, ast.Constant) for condition in exit.conditions):
        return condition_in_words(exit.function, _telling_conditions(exit))
    what = "empty test" if exit.kind is Kind.EMPTY_TEST else "disabled"
    if _has_unused_explanation(exit):
        return f"{what}, {_SEE_THE_COMMENT}"
    return f"{what}, no reason given"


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
    last = syntax.last_line(function.node) if exit.is_empty else exit.statement.lineno
    comments = [*function.module.source.comments_in(function.node.lineno, last), *_comments_before(function)]
    for other in _siblings(function)[0] if exit.is_empty and not comments else ():
        if not skips.is_empty(other) or (comments := _comments_before(other)):
            break
    prose = [comment for comment in comments if not is_pragma(comment) and not _is_code(comment.words)]
    return bool(_SAYS_WHY.search(words_of(prose)) or _MARKER.search(words_of(prose))) and _has_content(words_of(prose))
