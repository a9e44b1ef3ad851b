"""Rich rendering. Decides nothing."""
