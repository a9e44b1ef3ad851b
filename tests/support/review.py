"""Tests of planning and reviewing share these helpers, and a rule that is small enough to see through."""

import ast
import contextlib
from dataclasses import replace
from functools import partial

from typer.testing import CliRunner

from codemods.api import rule
from codemods.cli.commands import app
from codemods.cli.options import Selection
from codemods.model import Decline


def answer(root, lines, *args):
    """Review in this process, with one key or command on each line."""
    with contextlib.chdir(root):
        text = "".join(f"{line}\n" for line in lines)
        return CliRunner().invoke(app, ["review", *args], input=text, catch_exceptions=False)


def select(monkeypatch, *rules):
    """Every command now runs these rules."""
    request = Selection.request
    monkeypatch.setattr(Selection, "request", lambda *args: replace(request(*args), transforms=rules))


def _named(file, statement, names):
    name = names.get("result", "result")
    if not name.isidentifier():
        return Decline("bad-name", "It is not an identifier.")
    edit = file.replace(statement, f"{name} = {file.code(statement.value)}")
    change = file.change(statement, f"Keep it as {name}", edit, unsafe="It is short." if len(name) == 1 else "")
    return replace(change, names=(name,), rename=partial(_named, file, statement))


@rule("keep-results")
def keep_results(file):
    """The result of each `len` call gets a name."""
    for statement in file.nodes(ast.Expr):
        if file.code(statement).startswith("len("):
            yield _named(file, statement, {})
