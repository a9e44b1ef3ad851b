"""Rewrite the parent of a commit in which maintainers cleaned up, and count how much of their work is done.

The sites in maintainers.json are model-labelled from those commits' diffs. Maintainers leave similar sites
alone, so the list says nothing about precision.
"""

import ast
import re
import warnings
from pathlib import Path

from tests.ecosystem.tools import bug_warnings, codemods, crashed, lint

SITES = Path(__file__).with_name("maintainers.json")
Function = ast.FunctionDef | ast.AsyncFunctionDef


def find(tree, site):
    try:
        with warnings.catch_warnings(action="ignore"):
            node = ast.parse((tree / site["path"]).read_bytes())
    except FileNotFoundError:
        return None
    for name in site["name"].split("."):
        matches = [child for child in node.body if isinstance(child, Function | ast.ClassDef) and child.name == name]
        if not matches:
            return None
        node = matches[-1]
    return node


def is_directed(transform, site):
    """Whether the site is one to name to `codemods tolerance`."""
    return transform == "share-tolerances" and site["kind"].startswith(("hoist-literal", "thread"))


def parameters(function):
    return len(function.args.args) + len(function.args.kwonlyargs)


def was_done(transform, site, old, new):
    def gained(pattern):
        counts = [len(re.findall(pattern, ast.unparse(node))) for node in (old, new) if node]
        return len(counts) == 2 and counts[1] > counts[0]

    if transform == "explicit-skips":
        return gained(r"(?i)skip\w*\(")
    if transform == "hypothesis-assume":
        return gained(r"\b(assume|reject)\(")
    if transform == "parametrize":
        return new is None or gained(r"parametrize\(|expand\(")
    if is_directed(transform, site):
        return new is not None and parameters(new) > parameters(old)
    if transform == "share-tolerances":
        return new is None or ast.dump(new) != ast.dump(old)
    return new is None or len(ast.dump(new)) < len(ast.dump(old)) / 2


def replay(entry, tree, flags):
    """Return the sites that were missed, and the damage that was done."""
    transform, sites = entry["transform"], entry["sites"]
    originals, lint_before, damage = [find(tree, site) for site in sites], lint(tree), []
    targets = [f"{site['path']}::{site['name'].replace('.', '::')}" for site in sites if is_directed(transform, site)]
    commands = [(["tolerance", target], (0, 2)) for target in targets]  # a refusal is a miss
    if len(targets) < len(sites):
        commands.append((["apply", "-t", transform], (0,)))
    for command, statuses in commands:
        done = codemods(tree, *command, *flags)
        damage += bug_warnings(done)
        if crashed(done, statuses):
            damage.append(f"exit {done.returncode}: {done.stderr[-2000:]}")
    damage += [f"new lint error: {text}" for text in (lint(tree) - lint_before).elements()]
    pairs = zip(sites, originals, strict=True)
    return [site for site, old in pairs if not was_done(transform, site, old, find(tree, site))], damage
