"""These functions choose the base and the name for a helper that copies of a test will call."""

import posixpath
import re
from collections.abc import Sequence

from codemods.clones.naming import common_words, snake_case
from codemods.index.definitions import owner_of
from codemods.index.files import stem_of
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import is_free_attribute
from codemods.operations.home import Home
from codemods.operations.method_resolution import shared_bases
from codemods.transforms.sharing.homes import Homes
from codemods.transforms.sharing.mixin_names import NOISE


def base_for(project: Project, homes: Homes, copies: Sequence[Function], kept: Function) -> Home | Decline | None:
    """The result is None where the classes share no base in test code."""
    bases = shared_bases(project, [owner_of(copy) for copy in copies])
    bases.sort(key=lambda base: kept.name not in base.bindings)
    return homes.in_base(bases[0], [(kept, False)]) if bases else None


def helper_name(project: Project, homes: Homes, copies: Sequence[Function], holders: Sequence[Class]) -> str | None:
    names = [copy.name for copy in copies]
    stem = names[0] if len(set(names)) == 1 else "_".join(common_words(names)).lower()
    stem = stem.removeprefix("test").strip("_")
    is_camel = bool(re.fullmatch(r"[a-z]+([A-Z][a-z\d]*)+", stem))  # As in Twisted's `test_endsAreExtremes`.
    stem = stem if stem.islower() or is_camel else snake_case(stem)
    generic = homes.generic_words
    who = common_words([owner_of(copy).name for copy in copies], NOISE | generic)
    where = common_words([stem_of(copy.module.path) for copy in copies], NOISE | generic)
    folder = common_words([posixpath.basename(posixpath.dirname(copy.module.path)) for copy in copies], NOISE)
    qualifiers = [
        [w.lower() for w in words if w.lower() not in stem and w.lower().rstrip("s") not in generic]
        for words in (where, who, folder)
    ]
    qualified = [f"_test_{'_'.join(words)}_{stem}" for words in qualifiers if words]
    # Where other classes have a test of this name too, the helper says whose version it is.
    versions = sum(names[0] in heir.bindings for holder in holders for heir in project.hierarchy.descendants(holder))
    options = [*qualified, f"_test_{stem}"] if versions > len(copies) else [f"_test_{stem}", *qualified]
    options.append(f"_check_{stem}")
    return next(
        (
            name
            for name in (option.rstrip("_") for option in options)
            if not homes.is_reserved(name)
            and not project.suite.is_test_name(name)
            and is_free_attribute(project, holders, name)
        ),
        None,
    )
