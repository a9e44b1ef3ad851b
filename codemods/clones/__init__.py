"""This package finds near-copies of functions, and generalises them into a template with holes."""
