"""An ordinary LibCST codemod becomes a rule, with one change for each file."""

import inspect
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import libcst
from libcst.codemod import Codemod, CodemodContext, SkipFile

from codemods.api import Effect, File, Finding, Rule, rule
from codemods.index import syntax
from codemods.index.qualified import module_name
from codemods.operations.changed_lines import changed_lines

_DEEPEST = 300  # Far deeper code crashes LibCST's parser, and with it the process.


def codemod_rules(classes: Sequence[type]) -> list[Rule]:
    """A class whose name begins with an underscore is a helper of the others."""
    public = (cls for cls in classes if not cls.__name__.startswith("_") and not inspect.isabstract(cls))
    return [_codemod_rule(cls) for cls in public if issubclass(cls, Codemod)]


def _codemod_rule(cls: type[Codemod]) -> Rule:
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", cls.__name__)
    name = "-".join(words[:-1] if words[1:] and words[-1] in ("Command", "Codemod") else words).lower()
    deletes_comments, renames_tests = (bool(getattr(cls, key, False)) for key in ("DELETES_COMMENTS", "RENAMES_TESTS"))

    def search(file: File, **options: Any) -> Iterator[Finding]:
        key = (cls, repr(options))
        if key in file._module.memo:  # LibCST is slow, and a file that it left alone is the same in the next stage.
            return
        if syntax.depth(file.tree) > _DEEPEST:
            yield file.decline(file.tree, "unreadable", "It is nested too deeply for LibCST.")
            return
        full_name = module_name(file._project, file._module)
        context = CodemodContext(
            filename=str(file._project.workspace.root / file.path),
            full_module_name=full_name,
            full_package_name=full_name if file.path.endswith("__init__.py") else full_name.rpartition(".")[0],
        )
        try:
            tree = libcst.parse_module(re.sub(r"\r\n?", "\n", file._module.source.text))
        except (libcst.ParserSyntaxError, RecursionError, UnicodeError):
            yield file.decline(file.tree, "unreadable", "LibCST cannot read this file.")
            return
        try:
            before, after = tree.code, cls(context, **options).transform_module(tree).code
        except SkipFile:
            return
        if after == before:
            file._module.memo[key] = True
        else:
            operation, line = changed_lines(
                file._project, file._module, before, after, deletes_comments=deletes_comments, renames=renames_tests
            )
            operation = replace(operation, remarks=tuple(context.warnings))
            place = next((node for node in file.tree.body if syntax.last_line(node) >= line), file.tree)
            yield file.change(place, made.title, operation, kind="codemod")

    # The arguments of the codemod's `__init__` are the rule's options.
    own, _ = inspect.signature(search).parameters.values()
    arguments = list(inspect.signature(cls).parameters.values())[1:]
    named = [p.replace(kind=p.KEYWORD_ONLY) for p in arguments if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    search.__signature__ = inspect.Signature([own, *named])  # type: ignore[attr-defined]
    description = getattr(cls, "DESCRIPTION", "").replace("No description.", "")
    search.__doc__ = cls.__doc__ or description or f"Run the LibCST codemod {cls.__name__}."
    made = rule(
        name,
        effect=Effect(getattr(cls, "EFFECT", Effect.SAME)),
        reasons={"unreadable": "LibCST cannot read the file."},
        deletes_comments=deletes_comments,
        renames_tests=renames_tests,
    )(search)
    return made
