"""These operations give a test a table of cases, from its copies or from its loop."""
