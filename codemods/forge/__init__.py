"""Commits, branches and pull requests. Knows no transform."""
