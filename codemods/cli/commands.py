"""The program, and its commands in the order of `--help`."""

from typing import Annotated

import typer

from codemods.cli.apply import apply, diff
from codemods.cli.check import check
from codemods.cli.explain import explain, list_transforms
from codemods.cli.files import for_each_project
from codemods.cli.groups import with_option_groups
from codemods.cli.merge import merge
from codemods.cli.pull_requests import pr
from codemods.cli.review import ReviewCommand, review
from codemods.cli.testing import WithRunnerArguments
from codemods.cli.tolerance import tolerance
from codemods.cli.verify import verify_changes

app = typer.Typer(
    help="Clean up a Python test suite in bulk, without weakening a test.",
    no_args_is_help=True,
    add_completion=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"codemods {version('test-codemods')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Holds the options that come before a command."""


app.command("list")(list_transforms)
app.command()(explain)
app.command()(with_option_groups(for_each_project(check)))
app.command()(with_option_groups(diff))
app.command(cls=WithRunnerArguments)(with_option_groups(for_each_project(apply)))
app.command("verify", cls=WithRunnerArguments)(with_option_groups(verify_changes))
app.command()(tolerance)
app.command()(merge)
app.command(cls=ReviewCommand)(with_option_groups(review))
app.command(cls=WithRunnerArguments)(with_option_groups(pr))
