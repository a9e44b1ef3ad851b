"""Draw docs/review.svg: a screen of the real `codemods review` on the demo.

python -m tests.support.review_picture [--light] [FILE]
"""

import argparse
import html
import shutil
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from tests.support import FIXTURES, REPOSITORY
from tests.support.terminal import Terminal

PICTURE = REPOSITORY / "docs" / "review.svg"
SHOWN = "hypothesis-assume"
COLUMNS, ROWS = 80, 40
CELL, LINE, MARGIN = 8.4, 18, 16
# The background, the text, and the terminal's colours 1 to 6.
DARK = "#0d1117", "#e6edf3", "#ff7b72", "#3fb950", "#d29922", "#58a6ff", "#d2a8ff", "#39c5cf"
LIGHT = "#ffffff", "#1f2328", "#cf222e", "#116329", "#9a6700", "#0969da", "#8250df", "#1b7c83"


def screen():
    with tempfile.TemporaryDirectory() as scratch:
        demo = shutil.copytree(FIXTURES / "demo", Path(scratch, "demo"))
        with Terminal(demo, columns=COLUMNS, rows=ROWS) as terminal:
            while f"  {SHOWN}  " not in terminal.screen.partition("\n")[0]:
                if terminal.has_ended:
                    raise SystemExit(f"the demo has no change of {SHOWN}:\n{terminal.screen}")
                terminal.press("y")
            return terminal.styled_screen


def attributes(style, palette):
    colour = palette[1 + style.color.number] if style.color else palette[1]
    return (
        f'fill="{colour}"'
        + ' opacity=".65"' * bool(style.dim)
        + ' font-weight="bold"' * bool(style.bold)
        + ' font-style="italic"' * bool(style.italic)
        + ' text-decoration="underline"' * bool(style.underline)
    )


def svg(styled, palette=DARK):
    """Rich's own export loads a font from the network. This one uses the reader's, and pins each run to its cells."""
    console, lines = Console(), Text.from_ansi(styled).split("\n")
    width, height = round(COLUMNS * CELL) + 2 * MARGIN, len(lines) * LINE + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14">',
        "<title>A screen of codemods review</title>",
        f'<rect width="100%" height="100%" rx="8" fill="{palette[0]}"/>',
    ]
    for row, line in enumerate(lines):
        column = 0
        for segment in line.render(console):
            if text := segment.text.strip():
                x, y = MARGIN + (column + segment.text.index(text)) * CELL, MARGIN + row * LINE + 13
                look = attributes(segment.style or console.get_style("none"), palette)
                content = html.escape(text, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
                parts.append(f'<text x="{x:.1f}" y="{y}" textLength="{len(text) * CELL:.1f}" {look}>{content}</text>')
            column += segment.cell_length
    return "\n".join([*parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, nargs="?", default=PICTURE)
    parser.add_argument("--light", action="store_true", help="on a light background")
    options = parser.parse_args()
    options.file.write_text(svg(screen(), LIGHT if options.light else DARK), encoding="utf-8")


if __name__ == "__main__":
    main()
