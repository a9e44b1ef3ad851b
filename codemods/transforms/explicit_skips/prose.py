"""These functions judge what a comment or a message says: whether it gives a reason, and whether it fits as one."""

import ast
import re
from itertools import pairwise

_LONGEST, _LONGEST_OF_TWO_SENTENCES = 160, 90
_DESCRIBES_THE_TEST = re.compile(
    r"(?i)(this )?(test(s|ing)?|check(s|ing)?|verif(y|ies)|ensures?|make sure|regression)\b"
    r"(?!.*\b(skip\w*|only|requires?|needs?|(is|are) not (supported|applicable|relevant|needed))\b)"
    r"|skip(ping)? (the|any|all) (?!tests?\b|rest\b|checks?\b)\w+( \w+)?\.?$"
    r"|(see|issue|bug|sf|bpo|gh|https?)\b|(?!.*(\bskip|(\bnot|n't) (appl|support|relevant))).*\b(should|must)(n't)?\b"
)
SAYS_WHY = re.compile(
    r"(?i)\b(not?|only|skip\w*|un(supported|available|stable|reliable)|disabled?|broken|cannot|needs?|requires?|required"
    r"|because|since|lacks?|missing|fails?|failing|flaky|slow|incompatible|irrelevant|n/a|unused|deprecated)\b|n't"
)
# A comment above a guard may be about the whole test, so it must say this much or name what the condition names.
SAYS_WHY_NOT = re.compile(
    r"(?i)\bskip|\b(requires?|needs?|un(supported|available)|incompatible)\b"
    r"|\bonly (run|test|appl|work|support|avail|relevant|on|for|if|when)"
    r"|(\bnot|n't|\bcannot) (\w+ )?(support|avail|appl|implement|work|run|test|have|relevant|compatible)"
    r"|\b(has|have) no\b"
)
TELLS_OF_TROUBLE = re.compile(rf"{SAYS_WHY_NOT.pattern}|\b(fails|failing|broken|flaky|crashes|hangs|segfaults)\b")
# A comment below a guard is more often about the code that follows it.
IS_ABOUT_SKIPPING = re.compile(r"(?i)\bskip|\b(not|n't) (test|run)|\bonly (run|test|appl)")
IS_SIGNED = re.compile(r"\bI(?: (?:am|think|don't|do|have|can|was)|'m|'ve)\b|\b\d{4}-\d\d-\d\d\W*$")
_BARE_ORDER = re.compile(r"(?i)skip(ping)? (\w+ ){0,2}tests?( on \w+)?\.?")
_OPENS_A_SENTENCE = re.compile(r"(So|The|This|These|We|It|But|Thus|Hence|Therefore|See|Note)\b")
MARKER = re.compile(r"\b(TODO|FIXME|XXX)\b")
NAMES_WHAT_IS_MISSING = re.compile(r"(?i)\b(support|implement|(re-?)?enable|fix)\w* \w")
_EMPTY_WORDS = frozenset(
    {"a", "an", "the", "this", "these", "it", "that", "test", "tests", "case", "for", "now", "here", "so", "just", "we"}
    | {"skip", "skips", "skipped", "skipping", "disable", "disabled", "ignore", "pass", "return", "early", "exit"}
    | {"override", "overrides", "overridden", "overriding", "overwrite", "parent", "base", "class", "method", "from"}
    | {"do", "nothing", "to", "todo", "fixme", "xxx", "note", "is", "of", "in", "temporarily", "rest", "noop"}
    | {"check", "checks", "one", "really", "if", "when", "then", "because", "since", "are"}
    | {"fine", "ok", "okay", "done"}
)


def _content(words: str) -> set[str]:
    text = re.sub(r"https?://\S+|\b[Nn]o-op", "", words).lower()
    return set(re.findall(r"[^\W\d_]+|\d+(?:\.\d+)+", text)) - _EMPTY_WORDS


def has_content(words: str) -> bool:
    """Words such as "Skip this test" say nothing that the skip does not."""
    return bool(_content(words))


def says_more(words: str, other: str) -> bool:
    """The message "skipping numpy test" says no more than "requires numpy"."""
    return not _content(words) <= _content(other)


def only_orders_a_skip(words: str, condition: str) -> bool:
    """It describes the guard, as "Skip the test if expected is None" does, and is still true of the skip."""
    gives_no_cause = condition.startswith("requires ") and bool(_BARE_ORDER.fullmatch(words))
    return gives_no_cause or ("skip" in words.lower() and not says_more(words, condition))


def is_about_something_else(words: str) -> bool:
    """It describes the test, or is a personal note or one of work to do."""
    return bool(_DESCRIBES_THE_TEST.match(words) or MARKER.search(words) or IS_SIGNED.search(words))


def runs_on(lines: list[str]) -> bool:
    """Only a line break parts two of its sentences, so they would run together in one string."""
    return any(above[-1:].isalnum() and _OPENS_A_SENTENCE.match(below) for above, below in pairwise(lines))


def terms(text: str) -> set[str]:
    common = {"not", "self", "and", "has", "does", "run", "when", "none", "true", "false"}
    return set(re.findall(r"[a-z]{3,}", text.lower())) - _EMPTY_WORDS - common


def may_be_reason(words: str) -> bool:
    return (
        len(words) <= (_LONGEST_OF_TWO_SENTENCES if re.search(r"[a-z][.!] [A-Z]", words) else _LONGEST)
        and has_content(words)
        and not _DESCRIBES_THE_TEST.match(words)
        and not words.endswith("?")
    )


def is_code(words: str) -> bool:
    if not re.search(r"^[\w.]+\(.*\)$|^[\w.\[\], ]+ [-+]?= \S|^(assert|import|return|def|@)\b|^@", words):
        return False
    try:
        ast.parse(words.removeprefix("@") + (" pass" if words.endswith(":") else ""))
    except (SyntaxError, ValueError):
        return words.endswith(("(", "[", "{", ","))
    return True
