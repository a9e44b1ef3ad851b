"""Measure codemods on public test suites. docs/proof.md has the method and the results."""
