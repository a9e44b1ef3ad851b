"""This package makes commits, branches and pull requests. It names no transform."""
