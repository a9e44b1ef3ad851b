"""A transform that looks at each file by itself can be run on a part of the files in each process."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codemods.api import File, Rule, Suite
from codemods.api.findings import Finding
from codemods.index.memo import remembered
from codemods.index.project import Project
from codemods.model import CodemodsError, Problem


class Shard(NamedTuple):
    """This is one of several equal runs of the files."""

    number: int
    of: int


WHOLE = Shard(0, 1)


def findings_in(project: Project, transform: Rule, shard: Shard) -> Iterable[Finding]:
    suite = Suite(project)
    if transform.whole_suite:
        return transform.search(suite)
    paths = _rewritable(project)
    own = paths[len(paths) * shard.number // shard.of : len(paths) * (shard.number + 1) // shard.of]
    return (finding for path in own for finding in _findings_in_file(transform, suite.file(path)))


@remembered
def _rewritable(project: Project) -> list[str]:
    return [module.path for module in project.suite.test_code if project.workspace.may_rewrite(module.path)]


def _findings_in_file(transform: Rule, file: File) -> Iterator[Finding]:
    try:
        yield from transform.search(file)
    except RecursionError:
        yield Problem(file.path, 0, "nested too deeply to analyse")
    except (CodemodsError, OSError):
        raise
    except Exception as error:
        if os.environ.get("CODEMODS_DEBUG"):
            raise
        cause = f"through a bug in codemods: {type(error).__name__}: {error}"
        yield Problem(file.path, 0, f"{transform.name} left the rest of this file alone, {cause}", transform.name)
