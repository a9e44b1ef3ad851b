"""This is all that a rule needs. docs/write-a-rule.md describes it, and `codemods.testing` tests a rule.

The names in `__all__` are stable, and so are their members that the page lists. No other name in the package is.
"""

from codemods.api.definition import Definition, Use
from codemods.api.file import Comment, File
from codemods.api.findings import Finding
from codemods.api.match import Match
from codemods.api.rule import Rule, rule
from codemods.api.suite import Line, Suite
from codemods.model import Effect
from codemods.operations.operation import Operation

__all__ = [
    "Comment",
    "Definition",
    "Effect",
    "File",
    "Finding",
    "Line",
    "Match",
    "Operation",
    "Rule",
    "Suite",
    "Use",
    "rule",
]
