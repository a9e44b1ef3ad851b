"""Order, conflicts and the fixed point. Prints nothing."""
