"""Each `[[tool.codemods.rules]]` table becomes a rule. Its text is parsed and compared, and never run."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemods.api import Effect, File, Finding, Match, Rule, rule
from codemods.edits.spelling import NewImport
from codemods.index import syntax
from codemods.model import CodemodsError
from codemods.patterns.filling import check_holes
from codemods.patterns.imports import full_name, missing_definition
from codemods.patterns.matching import Matcher, check_searchable
from codemods.patterns.pattern import Pattern, PatternError, parse_imports, parse_pattern, plain_name
from codemods.workspace.settings import suggestion
from codemods.workspace.tables import Table

_REQUIRED = ("name", "find", "replace")
_KEYS = (*_REQUIRED, "imports", "title", "why", "effect", "unsafe")
REASONS = {
    "name-taken": "A name that the new code needs means something else in that place.",
    "not-defined": "The project's module does not define a name that the rule imports from it.",
    "name-is-used": "The new code no longer binds a local that other code reads.",
    "moves-past-assignment": "Code in a hole would move past a statement that assigns something that it reads.",
    "value-is-used": "The match is part of a larger statement, and the new code is no expression.",
    "shared-line": "The match shares its line with another statement, and the new code takes several lines.",
    "f-string": "The match is inside an f-string, where it cannot be replaced exactly.",
    "elif": "The match is an `elif`, which is part of the `if` above it.",
}


def pattern_rule(table: Table, number: int) -> Rule:
    name = table.get("name")
    where = f"pyproject.toml: the rule {name!r}" if name else f"pyproject.toml: rule {number} of tool.codemods.rules"
    _check_keys(table, where)
    statements = table.get("imports", [])
    with _naming(where, "find"):
        find = parse_pattern(table["find"])
        check_searchable(find)
    with _naming(where, "imports"):
        imports = [item for text in statements for item in parse_imports(text)]
    with _naming(where, "replace"):
        new = parse_pattern(table["replace"])
        check_holes(new, find.holes)
        if _matches_again(find, new, imports):
            raise PatternError("`find` matches the result again, so the rule would never settle")
    title = " ".join(table.get("title", "").split()).removesuffix(".") or _default_title(table)

    def search(file: File) -> Iterator[Finding]:
        for match in file.find(table["find"]):
            if missing := missing_definition(file._project, file.path, imports):
                yield file.decline(match.node, "not-defined", f"{missing}, which the new code needs.")
            elif not _defines_the_replacement(file, match, imports):
                yield file.change(
                    match.node, title, match.replace(table["replace"], imports=statements), kind="pattern"
                )

    effect, unsafe = Effect(table.get("effect", "same")), table.get("unsafe", "")
    made = rule(table["name"], effect=effect, title=title, unsafe=unsafe, reasons=REASONS)(search)
    why = " ".join(table.get("why", "").split()) or f"The pattern is `{' '.join(table['find'].split())}`."
    return replace(made, summary=f"{title}.", why=why, origin="pyproject.toml")


def _check_keys(table: Table, where: str) -> None:
    for key, value in table.items():
        if key not in _KEYS:
            raise CodemodsError(f"{where} has no key {key!r}. {suggestion(key, _KEYS)}")
        if key == "imports":
            if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
                raise CodemodsError(f"{where}: imports must be a list of strings, not {value!r}")
        elif not isinstance(value, str):
            raise CodemodsError(f"{where}: {key} must be a string, not {value!r}")
    if missing := [key for key in _REQUIRED if key not in table]:
        raise CodemodsError(f"{where} needs the key {missing[0]!r}")
    if table.get("effect", "same") not in list(Effect):
        raise CodemodsError(f"{where}: there is no effect {table['effect']!r}. Choose from: {', '.join(Effect)}.")


@contextlib.contextmanager
def _naming(where: str, key: str) -> Iterator[None]:
    try:
        yield
    except PatternError as error:
        raise CodemodsError(f"{where}: {key}: {error}") from None
    except RecursionError:
        raise CodemodsError(f"{where}: {key}: it is nested too deeply") from None


def _default_title(table: Table) -> str:
    """Statements cannot be read once they are run together on one line."""
    if "\n" in table["find"].strip() + table["replace"].strip():
        return f"Apply the rule {table['name']}"
    old_code, new_code = _brief(table["find"]), _brief(table["replace"])
    return f"Replace `{old_code}` with `{new_code}`" if new_code else f"Remove `{old_code}`"


def _brief(code: str) -> str:
    words = " ".join(code.split())
    return words if len(words) <= 60 else f"{words[:57]}..."


def _matches_again(find: Pattern, new: Pattern, imports: Sequence[NewImport]) -> bool:
    """This tells whether every result holds a match. One that only sometimes does is stopped while it runs."""

    def same_name(node: ast.AST, name: str) -> bool:
        spelled = plain_name(node)
        return spelled is not None and (spelled == name or full_name(spelled, imports) == full_name(name, []))

    matcher, nodes = Matcher(same_name), syntax.walk(*new.body)
    if find.expression:
        places = [new.expression] if find.is_decorator else nodes
        return any(next(matcher.node(find.expression, node, {}), None) is not None for node in places)
    blocks = [new.body, *(block for node in nodes if isinstance(node, ast.stmt) for block in syntax.blocks_of(node))]
    tails = (block[start:] for block in blocks for start in range(len(block)))
    return any(next(matcher.prefixes(find.body, tail, {}), None) for tail in tails)


def _defines_the_replacement(file: File, match: Match, imports: Sequence[NewImport]) -> bool:
    """`needs_gpu = skipIf(...)` must not become `needs_gpu = needs_gpu`."""
    find = file._project.names.locator.find
    own = {item.member for item in imports if item.member and find(file.path, item.module) == file.path}
    statements = {binding.statement for name in own if name for binding in file._module.bindings.get(name, ())}
    return not statements.isdisjoint(file.ancestors(match.node)) if statements else False
