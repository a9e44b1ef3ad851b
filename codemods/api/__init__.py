"""This is all that a rule needs. The built-in transforms are written with it too."""

from codemods.api.file import File
from codemods.api.findings import Finding
from codemods.api.rule import Rule, rule
from codemods.api.suite import Suite
from codemods.model import Effect
from codemods.operations.operation import Operation

__all__ = ["Effect", "File", "Finding", "Operation", "Rule", "Suite", "rule"]
