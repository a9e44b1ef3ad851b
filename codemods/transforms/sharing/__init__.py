"""What the transforms that move methods have in common: what may move, and where to."""
