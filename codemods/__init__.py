"""Clean up Python test suites in bulk. Only the command line, `codemods.api` and `codemods.testing` are public."""
