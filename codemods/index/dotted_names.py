"""This module says which part of a dotted name is a module, and so can be imported."""

import os
import sysconfig
from functools import cache

from codemods.index import known
from codemods.index.locator import Locator

# These are spelled like modules, but are objects.
_OBJECTS = frozenset(
    [
        *("pytest.mark", "pytest.skip", "pytest.fail", "pytest.xfail", "mock.patch", "hypothesis.settings"),
        *("parameterized.parameterized", "parameterized.param"),
    ]
)


def split_name(locator: Locator, importer: str, qualified: str) -> tuple[str, str]:
    """The result is the module, and the rest of the name. For a library that we cannot read, convention decides."""
    parts = qualified.split(".")
    if in_root := _longest_in_root(locator, importer, parts):
        length = in_root
    elif known.is_standard(qualified):
        length = _longest_standard(tuple(parts))
    else:
        objects = (n for n in range(1, len(parts)) if parts[n][:1].isupper() or ".".join(parts[: n + 1]) in _OBJECTS)
        length = next(objects, max(len(parts) - 1, 1))
    return ".".join(parts[:length]), ".".join(parts[length:])


def _longest_in_root(locator: Locator, importer: str, parts: list[str]) -> int:
    lengths = range(len(parts), 0, -1)
    return next((n for n in lengths if (locator.find(importer, ".".join(parts[:n])) or "").endswith(".py")), 0)


@cache
def _longest_standard(parts: tuple[str, ...]) -> int:
    folder = os.path.join(sysconfig.get_path("stdlib"), parts[0])
    for length, part in enumerate(parts[1:], 1):
        names = os.listdir(folder) if os.path.isdir(folder) else []
        if part not in names and f"{part}.py" not in names:
            return length
        folder = os.path.join(folder, part)
    return len(parts)
