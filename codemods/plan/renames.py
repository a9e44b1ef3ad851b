"""The user can give other names to what a change invents."""

import re
from collections.abc import Iterable, Mapping

from codemods.api.findings import Proposal
from codemods.model import Change, CodemodsError, Decline


def parse_renames(texts: Iterable[str]) -> dict[str, dict[str, str]]:
    """Each text is `ID:OLD=NEW`."""
    renames: dict[str, dict[str, str]] = {}
    for text in texts:
        match = re.fullmatch(r"([^:=]+):([^=]+)=(.+)", text, re.DOTALL)
        if not match:
            raise CodemodsError(f"--rename takes ID:OLD=NEW, not {text!r}")
        change_id, old, new = match.groups()
        if renames.setdefault(change_id, {}).setdefault(old, new) != new:
            raise CodemodsError(f"--rename {change_id}: {old!r} is given two new names")
    return renames


def renames_in(changes: Iterable[Change]) -> list[str]:
    """The result holds the texts from which `parse_renames` gets the user's names again."""
    return [f"{change.id}:{old}={new}" for change in changes for old, new in change.user_names.items()]


def require_invented(wanted: Iterable[str], names: tuple[str, ...]) -> None:
    for old in wanted:
        if old not in names:
            invented = f"It invents {', '.join(names)}." if names else "It invents no name."
            raise CodemodsError(f"the change does not invent the name {old!r}. {invented}")


def with_names(proposal: Proposal, names: Mapping[str, str]) -> Proposal:
    """The transform builds the change again, and so checks the user's names as it checks its own."""
    require_invented(names, proposal.names)
    if not proposal.rename:
        raise CodemodsError("the names of this change cannot be changed")
    try:
        result = proposal.rename(names)
    except CodemodsError:
        raise
    except Exception as error:  # The user's text reaches code that is otherwise given only the transform's own names.
        raise CodemodsError(f"the change cannot be made with that name: {error}") from error
    if isinstance(result, Decline):
        raise CodemodsError(f"cannot use {', '.join(map(repr, names.values()))}. {result.message}")
    return result
