"""This module says whether anything replaces one of a module's globals while the tests run."""

import ast
import re

from codemods.index import syntax
from codemods.index.files import stem_of
from codemods.index.memo import remembered
from codemods.index.mentions import is_near, mentions
from codemods.index.module import Module
from codemods.index.patches import is_patched_in
from codemods.index.project import Project

_PATCHES = ("patch", "attr", "swap", "stub", "item", "override")
_QUOTES = ("'", '"')
_NAMES_ANY_MODULE = re.compile(r"\.module\b")


@remembered
def is_rebound(project: Project, module: Module, name: str) -> bool:
    """A `global` statement rebinds it, or a write to `globals()`, or a patch whose string ends in the name."""
    if "globals" in module.words and is_patched_in(module, name):
        return True
    own = mentions(module, name) if _has_global_statement(module) else ()
    if any(isinstance(mention.node, ast.Global) for mention in own):
        return True
    stem = stem_of(module.path)
    places = [module, *(_may_name(project, stem) if stem.isidentifier() else project.files.with_word(name))]
    return any(
        _NAMES_ANY_MODULE.search(call)
        or (stem in call and re.search(rf"\b{re.escape(stem)}\b", call))
        or (place is module and ("__name__" in call or "globals(" in call))
        for place in [*places, *_may_name_any_module(project)]
        if name in place.words and project.files.is_parsed(place.path)
        for call in _patches_in(place, name)
    )


@remembered
def _has_global_statement(module: Module) -> bool:
    return "global" in module.words and bool(re.search(r"[\s;:]global\s", module.source.text))


@remembered
def _may_name(project: Project, stem: str) -> list[Module]:
    return [module for module in project.files.with_word(stem) if _is_beyond_imports(module, stem)]


@remembered
def _is_beyond_imports(module: Module, stem: str) -> bool:
    """Most modules spell the name of another only to import from it."""
    sources = {item.node for item in module.imports if item.member and stem in item.module}
    return module.source.text.count(stem) > len(sources)


@remembered
def _may_name_any_module(project: Project) -> list[Module]:
    return [module for module in project.files.with_word("module") if _NAMES_ANY_MODULE.search(module.source.text)]


@remembered
def _patches_in(module: Module, name: str) -> list[str]:
    """The result has the text of each call that patches, and that has a string which ends in the name."""
    found = []
    ends_a_string = any(name + quote in module.source.text for quote in _QUOTES)
    for mention in mentions(module, name, _may_end_a_target) if ends_a_string else ():
        call = next((parent for parent in mention.parents[:3] if isinstance(parent, ast.Call)), None)
        if call and isinstance(mention.node, ast.Constant) and _sounds_like_patch(syntax.dotted(call.func) or "patch"):
            found.append(module.source.segment(call))
    return found


def _may_end_a_target(module: Module, start: int, end: int) -> bool:
    return module.source.text.startswith(_QUOTES, end) and is_near(module, start, _PATCHES)


def _sounds_like_patch(name: str) -> bool:
    return any(word in name.lower() for word in _PATCHES)
