"""This package orders the changes, resolves their conflicts, and runs until none is left. It prints nothing."""
