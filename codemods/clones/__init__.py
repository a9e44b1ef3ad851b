"""Find near-copies of functions, and generalise them into a template with holes."""
