"""Each built-in transform has a package here. It yields proposals and declines, and touches no file."""
