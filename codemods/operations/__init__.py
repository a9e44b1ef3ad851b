"""The operations are the things that a rule can do. Each checks its own preconditions, for every rule."""
