"""This package holds facts about the suite, read with `ast`. Nothing of the user's is imported or run."""
