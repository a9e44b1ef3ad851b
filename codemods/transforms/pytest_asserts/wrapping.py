"""This module breaks a long `assert` at its operator, where a formatter would break it inside the last brackets."""

import re

from codemods.transforms.pytest_asserts.code import NewCode

_COMPARISON = re.compile(r"(\$\w+) (==|!=|<=?|>=?|(?:not )?in|is(?: not)?) (.+)")
_INDENT = "    "


def assert_statement(code: NewCode, condition: str, message: str) -> str:
    """A statement that none of these layouts suits is left to the formatter."""
    room = code.file.room(code.call)

    def fits(pattern: str) -> bool:
        return all(len(line) <= room for line in code.text_of(pattern).split("\n"))

    def is_one_line(pattern: str) -> bool:
        return "\n" not in code.text_of(pattern)

    ending = f", {message}" if message else ""
    plain = f"assert {condition}{ending}"
    layouts = [plain]
    heads = [f"assert {condition}"]
    if parts := _COMPARISON.fullmatch(condition):
        left, operator, right = parts.groups()
        split = f"assert (\n{_INDENT}{left}\n{_INDENT}{operator} {right}\n)"
        if is_one_line(left) and is_one_line(right):
            heads += [f"assert (\n{_INDENT}{condition}\n)", split, f"assert {left} {operator} (\n{_INDENT}{right}\n)"]
        elif _ends_mid_line(code.text_of(left)):
            layouts, heads = [], [split]
    for head in heads:
        layouts.append(head + ending)
        layouts += [f"{head}, (\n{_INDENT}{message}\n)"] if message and is_one_line(message) else []
    return next(filter(fits, layouts), plain)


def _ends_mid_line(operand: str) -> bool:
    """An operand that closes its bracket on a line of its own leaves room for the operator there."""
    last = operand.rpartition("\n")[2].lstrip()
    return "\n" in operand and operand.endswith((")", "]", "}")) and not last.startswith((")", "]", "}"))
