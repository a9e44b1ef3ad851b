"""An installed package offers its rules through entry points. Listing them runs none of its code."""

from importlib.metadata import EntryPoint, entry_points
from pathlib import Path


def rule_entry_points() -> list[tuple[str, EntryPoint]]:
    """Each entry point comes with the name of its package."""
    points = sorted(entry_points(group="codemods.rules"), key=lambda point: point.name)
    # `python -m` puts the current folder on the path. What lies there is the project's, and was never installed.
    return [
        (point.dist.name, point)
        for point in points
        if point.dist and Path(str(point.dist.locate_file(""))).resolve() != Path.cwd().resolve()
    ]
