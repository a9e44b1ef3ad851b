"""This package turns "decorate this" and "import that" into spans, combines them, and checks the result."""
