"""A rule is a function with a name, a docstring and a declared effect."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemods.api.findings import Finding
from codemods.api.suite import Suite
from codemods.model import Effect

Search = Callable[..., Iterable[Finding]]  # It is given a `File` or the `Suite`, and then its options.
# This is given the suite and whether the transform was selected. It returns a sentence, or "" for none.
ClosingLine = Callable[[Suite, bool], str]


@dataclass(frozen=True, eq=False)
class Rule:
    """Users know a rule as a transform. `rule` describes the fields."""

    name: str
    search: Search
    effect: Effect
    summary: str
    why: str
    title: str
    safe_because: str
    unsafe: str
    kinds: Mapping[str, str]
    reasons: Mapping[str, str]
    whole_suite: bool
    default: bool
    needs: tuple[str, ...]
    deletes_comments: bool = False
    renames_tests: bool = False
    closing_line: ClosingLine | None = None
    origin: str = ""  # This tells where a user's rule comes from, and is empty for a built-in one.
    plugin: Path | None = None  # This file defines it, if it came through `--plugin`.


def rule(
    name: str,
    *,
    effect: Effect = Effect.SAME,
    title: str = "",
    safe_because: str = "",
    unsafe: str = "",
    kinds: Mapping[str, str] | None = None,
    reasons: Mapping[str, str] | None = None,
    whole_suite: bool = False,
    default: bool = True,
    needs: Sequence[str] = (),
    deletes_comments: bool = False,
    renames_tests: bool = False,
    closing_line: ClosingLine | None = None,
) -> Callable[[Search], Rule]:
    """Make a transform of a function that is given each `File` of test code, and yields changes and declines.

    The first paragraph of its docstring says what it does, and the rest says why. `codemods explain` prints both.
    Its keyword-only parameters are its options, which users set under `[tool.codemods.options.NAME]`.

    Args:
        name: Users select it by this name, with `-t` and in suppression comments.
        effect: `verify` allows a test to differ afterwards in this way only.
        title: This heads its commits and pull requests. The default is the docstring's first paragraph.
        safe_because: This says what has been shown of each safe change.
        unsafe: If this is given, every change is unsafe, and this says what to look at.
        kinds: This describes each kind of change in one sentence.
        reasons: This describes each reason for a decline in one sentence.
        whole_suite: The function is called once, with the `Suite`, and not for each file.
        default: If this is false, the transform runs only when it is named.
        needs: The changes of these transforms must be made first.
        deletes_comments: Its changes may remove a comment.
        renames_tests: Its changes may give a test another id.
        closing_line: Plain `check` calls this with the `Suite` and whether the transform was selected, and prints
            the sentence that it returns. It can report progress, or mention a transform that must be named.
    """

    if not isinstance(name, str):
        raise TypeError('@rule needs a name, as in @rule("my-rule")')

    def decorate(search: Search) -> Rule:
        summary, _, why = (inspect.getdoc(search) or name).partition("\n\n")
        summary = " ".join(summary.split())
        return Rule(
            name=name,
            search=search,
            effect=Effect(effect),
            summary=summary,
            why=" ".join(why.split()),
            title=title or summary.removesuffix("."),
            safe_because=safe_because,
            unsafe=unsafe,
            kinds=kinds or {},
            reasons=reasons or {},
            whole_suite=whole_suite,
            default=default,
            needs=tuple(needs),
            deletes_comments=deletes_comments,
            renames_tests=renames_tests,
            closing_line=closing_line,
        )

    return decorate
