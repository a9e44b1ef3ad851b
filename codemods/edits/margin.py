"""These functions move code to the left margin and back. A line that begins inside a string is data, and stays."""

from codemods.workspace.source import SourceFile, split_lines


def from_margin(source: SourceFile, start: int, end: int) -> str:
    """The result is that part of the file with plain newlines, less the indentation of its first line."""
    first = source.line_of(start)
    indent = source.indent(first)
    lines = [line.replace("\r\n", "\n").replace("\r", "\n") for line in split_lines(source.text[start:end])]
    return "".join(
        line if number == first or number in source.string_lines else line.removeprefix(indent)
        for number, line in enumerate(lines, first)
    )


def indented(code: str, indent: str, newline: str = "\n") -> str:
    """The first line is left as it is, since it goes where the indentation is already."""
    if "\n" not in code:
        return code
    in_strings = _fragment(code).string_lines
    return newline.join(
        indent + line if number > 1 and line and number not in in_strings else line
        for number, line in enumerate(code.split("\n"), 1)
    )


def comments_in_code(code: str) -> list[str]:
    return [comment.text for comment in _fragment(code).comments.values()] if "#" in code else []


def _fragment(code: str) -> SourceFile:
    """Inside parentheses, the tokenizer accepts any indentation."""
    return SourceFile.from_text(f"({code}\n)")
