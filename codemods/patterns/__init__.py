"""A pattern is Python code with holes. It is parsed, compared and filled in, and never run."""
