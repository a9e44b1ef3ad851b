"""Measure codemods on public test suites. Exits 1 if that shows a fault."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tests.ecosystem import migration, mutants, replay, survey
from tests.ecosystem.sources import PROJECTS, EcosystemError, export, read_projects
from tests.ecosystem.tools import heading, row


def note(text):
    print(text, file=sys.stderr, flush=True)


def run_survey(options, folder):
    projects, faulty = read_projects(options.projects, options.names), False
    print(survey.HEADING)
    for name, project in projects.items():
        export(project, folder / name, options.mirrors)
        result = survey.survey(folder / name)
        print(result.as_row(name), flush=True)
        for kind, faults in result.faults.items():
            for fault in sorted(faults):
                note(f"{name}: {kind}: {fault}")
                faulty = True
    return faulty


def run_replay(options, folder):
    entries = json.loads(options.sites.read_text(encoding="utf-8"))
    entries = [entry for entry in entries if options.transform in (None, entry["transform"])]
    if not entries:
        raise EcosystemError("no clean-up to replay")
    scores, damaged = [], 0
    print(heading("transform", "repository", "commit", "sites", "done"))
    for entry in entries:
        label = f"{entry['transform']}-{entry['commit'][:10]}"
        export({"repo": entry["repo"], "commit": entry["parent"]}, folder / label, options.mirrors)
        missed, damage = replay.replay(entry, folder / label, [] if options.safe else ["--unsafe"])
        total = len(entry["sites"])
        scores.append(1 - len(missed) / total)
        damaged += bool(damage)
        print(
            row(f"`{entry['transform']}`", entry["repo"], entry["commit"][:10], total, total - len(missed)), flush=True
        )
        for text in damage + [f"missed {site['path']}::{site['name']} ({site['kind']})" for site in missed]:
            note(f"{label}: {text}")
    print(f"\nMean recall {sum(scores) / len(scores):.0%} over {len(scores)} clean-ups; {damaged} trees damaged.")
    return bool(damaged)


def run_mutants(options, folder):
    [project] = read_projects(options.projects, [options.name]).values()
    if "mutate" not in project:
        raise EcosystemError(f"{options.name} has no `mutate` list in {options.projects}")
    tree = folder / options.name
    export(project, tree, options.mirrors)
    results = mutants.measure(tree, project["mutate"], options.python, options.count, options.seed)
    print(mutants.as_table(results))
    lost = [result for result in results if result.lost]
    for result in lost:
        note(f"no longer killed:\n{result.mutant.diff}")
    return bool(lost)


def run_migrate(options, folder):
    faulty = False
    print(migration.HEADING)
    for name, project in read_projects(options.projects, options.names).items():
        export(project | {"files": ["*"]}, folder / name / "before", options.mirrors)
        for tool, result in migration.compare(folder / name / "before", project, options.tools or migration.TOOLS):
            print(result.as_row(name, tool), flush=True)
            faulty |= tool == "codemods" and bool(result.lost or result.lint_errors)
    return faulty


def run_export(options, _folder):
    [project] = read_projects(options.projects, [options.name]).values()
    export(project, options.folder, options.mirrors)
    return False


def make_parser():
    parser = argparse.ArgumentParser(prog="python -m tests.ecosystem", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(name, run, text):
        added = commands.add_parser(name, help=text, description=text)
        added.set_defaults(run=run, keep=None)
        added.add_argument("--mirrors", type=Path, metavar="DIR", help="clones, as owner+name or owner+name/repo")
        if run is not run_replay:
            added.add_argument("--projects", type=Path, default=PROJECTS, metavar="FILE", help="another project list")
        if run is not run_export:
            added.add_argument("--keep", type=Path, metavar="DIR", help="keep the rewritten trees here")
        return added

    added = command("survey", run_survey, "Count the changes in each project, and look for damage.")
    added.add_argument("names", nargs="*", metavar="PROJECT", help="default: all")
    added = command("replay", run_replay, "Measure recall against maintainers' own clean-ups.")
    added.add_argument("-t", "--transform", help="only this transform's clean-ups")
    added.add_argument("--safe", action="store_true", help="leave out --unsafe")
    added.add_argument("--sites", type=Path, default=replay.SITES, metavar="FILE", help="another list of sites")
    added = command("mutants", run_mutants, "Compare which mutants the old and the rewritten tests kill.")
    added.add_argument("name", nargs="?", default="networkx", metavar="PROJECT", help="default: networkx")
    added.add_argument("--python", default=sys.executable, metavar="EXE", help="the Python that runs the tests")
    added.add_argument("--count", type=int, default=200, help="default: 200")
    added.add_argument("--seed", type=int, default=0, help="default: 0")
    added = command("migrate", run_migrate, "Move unittest suites to pytest, with codemods and with other tools.")
    added.set_defaults(projects=migration.SUITES)
    added.add_argument("names", nargs="*", metavar="PROJECT", help="default: all")
    added.add_argument("--tool", action="append", dest="tools", choices=migration.TOOLS, help="default: all")
    added = command("export", run_export, "Write a project into a new folder, as the other commands see it.")
    added.add_argument("name", metavar="PROJECT")
    added.add_argument("folder", type=Path)
    return parser


def main(arguments=None):
    options = make_parser().parse_args(arguments)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return int(options.run(options, Path(options.keep or scratch).resolve()))
    except (EcosystemError, OSError) as error:
        note(f"error: {error}")
        return 2


if __name__ == "__main__":
    sys.exit(main())
