"""A proposal becomes a change when it gets an id. Users store ids, so the same change must always get the same one."""

import hashlib

from codemods.api import Rule
from codemods.api.findings import Proposal
from codemods.index.project import Project
from codemods.model import Change, Effect, Safety
from codemods.operations.links import link_doubts
from codemods.operations.operation import MOST_DOUBTS_SHOWN


def key_of(transform: Rule, proposal: Proposal) -> str:
    site = proposal.site
    key = "\0".join([transform.name, site.module.path, site.qualname, proposal.kind, proposal.key])
    return f"{key}+" if proposal.is_fallback else key


def id_of(key: str, occurrence: int) -> str:
    """Changes with one key are told apart by their order."""
    return hashlib.sha256(f"{key}\0{occurrence}".encode("utf-8", "replace")).hexdigest()[:10]


def change_of(project: Project, transform: Rule, proposal: Proposal, change_id: str) -> Change:
    site, operation = proposal.site, proposal.operation
    all_doubts = (*link_doubts(project, proposal.files), *operation.doubts)
    doubts = [doubt.note for doubt in all_doubts[:MOST_DOUBTS_SHOWN]] + ([transform.unsafe] if transform.unsafe else [])
    return Change(
        id=change_id,
        transform=transform.name,
        kind=str(proposal.kind),
        safety=Safety.UNSAFE if doubts else Safety.SAFE,
        title=proposal.title,
        note=" ".join([*doubts, *operation.remarks]) or None,
        path=site.module.path,
        line=site.line,
        files=proposal.files,
        renamed=operation.renamed,
        revived=operation.revived,
        effect=Effect.STRICTER if operation.revived else transform.effect,
        names=proposal.names,
        summary=proposal.summary,
    )
