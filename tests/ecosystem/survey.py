"""What the transforms find in a project, and whether making the changes does damage."""

import json
from collections import Counter
from dataclasses import dataclass, field

from codemods.transforms.catalog import TRANSFORMS
from tests.ecosystem.sources import git
from tests.ecosystem.tools import bug_warnings, codemods, crashed, heading, lint, row

TIERS = {"safe": [], "unsafe": ["--unsafe"]}
FAULTS = ["crashes", "bug warnings", "new lint errors", "second run"]
HEADING = heading("project", *(f"`{transform.name}`" for transform in TRANSFORMS), "net lines", "declined", *FAULTS)


@dataclass
class Survey:
    changes: Counter = field(default_factory=Counter)  # by transform and tier
    declined: int = 0
    net_lines: dict = field(default_factory=dict)  # by tier
    faults: dict = field(default_factory=lambda: {kind: set() for kind in FAULTS})

    def as_row(self, name):
        changes = [" / ".join(f"{self.changes[each.name, tier]:,}" for tier in TIERS) for each in TRANSFORMS]
        lines = " / ".join(f"{self.net_lines[tier]:+,}" for tier in TIERS)
        return row(name, *changes, lines, self.declined, *map(len, self.faults.values()))


def survey(tree):
    """Leaves the tree as `apply --unsafe` wrote it, with the first run's changes staged."""
    result = Survey()

    def run(*args, statuses=(0,)):
        done = codemods(tree, *args)
        result.faults["bug warnings"].update(bug_warnings(done))
        if crashed(done, statuses):
            result.faults["crashes"].add(f"{' '.join(args)}: exit {done.returncode}: {done.stderr[-2000:]}")
            return None
        return done.stdout

    if listing := run("check", "--unsafe", "--format=json", statuses=(0, 1)):
        found = json.loads(listing)
        result.changes.update((change["transform"], change["safety"]) for change in found["changes"])
        result.declined = len(found["declined"])
    lint_before = lint(tree)
    for tier, flags in TIERS.items():
        git(tree, "reset", "-q", "--hard")
        run("apply", *flags)
        git(tree, "add", "-A")
        counts = [line.split("\t") for line in git(tree, "diff", "--cached", "--numstat").splitlines()]
        result.net_lines[tier] = sum(int(added) - int(removed) for added, removed, _ in counts)
        new = lint(tree) - lint_before
        result.faults["new lint errors"].update(f"{tier}: {text} ({n + 1})" for text in new for n in range(new[text]))
        run("apply", *flags)
        again = git(tree, "ls-files", "--modified", "--others", "--exclude-standard").splitlines()
        result.faults["second run"].update(f"{tier}: {path}" for path in again)
    return result
