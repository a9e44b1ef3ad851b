"""Run this checkout's codemods, and Ruff, on a tree."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.ecosystem.sources import output_of

CHECKOUT = Path(__file__).parents[2]


def codemods(tree, *args):
    command = [sys.executable, "-P", "-m", "codemods", *args]
    env = os.environ | {"PYTHONPATH": str(CHECKOUT), "PYTHONUTF8": "1", "CODEMODS_DEBUG": "1"}
    return subprocess.run(command, cwd=tree, env=env, capture_output=True, encoding="utf-8")


def crashed(done, statuses=(0,)):
    return done.returncode not in statuses or "Traceback (most recent call last)" in done.stderr


def bug_warnings(done):
    return [line for line in done.stderr.splitlines() if "bug in codemods" in line]


def lint(tree):
    """Count syntax errors and the findings of Ruff's F rules, by file and message."""
    options = ["--isolated", "--no-cache", "--exit-zero", "--select=F", "--output-format=json"]
    rows = json.loads(output_of([sys.executable, "-P", "-m", "ruff", "check", *options], tree))
    return Counter(
        f"{Path(row['filename']).relative_to(tree.resolve()).as_posix()}: {row['code']} "
        + re.sub(r" from line \d+", "", row["message"])
        for row in rows
    )


def row(*cells):
    return "| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else cell for cell in cells) + " |"


def heading(*titles):
    return row(*titles) + "\n" + row(*["---"] * len(titles))
