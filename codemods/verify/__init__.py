"""This package runs the tests of two trees on a throwaway copy, and compares them."""
