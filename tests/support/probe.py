"""Sample suites call `hit` to leave a trace, which must be the same before and after a rewrite."""

import os


def hit(label):
    with open(os.environ["HITS"], "a", encoding="utf-8") as log:
        print(label, file=log)
