"""One module or folder for each transform: a `Project` in, proposals and refusals out. No I/O."""
