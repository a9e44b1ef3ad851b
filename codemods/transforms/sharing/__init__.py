"""The transforms that move methods share these answers to what may move, and where to."""
