"""Turn "decorate this" and "import that" into spans, combine them, and check the result."""
