"""This package prints with Rich and reads keys. It decides nothing."""
