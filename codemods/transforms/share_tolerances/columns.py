"""Each tolerance in which copies differ becomes one parameter."""

from dataclasses import dataclass

from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tolerances.slots import Slot, tolerances
from codemods.model import Decline
from codemods.transforms.share_tolerances import naming

_MOST_PARAMETERS = 4


@dataclass(frozen=True)
class Column:
    """These slots hold one value in each copy, and not the same in all."""

    name: str
    slots: dict[Function, list[Slot]]

    def value(self, copy: Function) -> str:
        slot = self.slots[copy][0]
        return copy.module.source.segment(slot.node) if slot.node else slot.default or ""

    @property
    def default(self) -> str:
        """This equals leaving the tolerance out, and is empty unless a copy does that."""
        return next((self.value(copy) for copy, slots in self.slots.items() if not slots[0].node), "")


def value_of(slot: Slot) -> object:
    if slot.node:
        return getattr(slot.node, "value", None) if slot.is_literal else "as written"
    return float(slot.default) if slot.default and slot.default[0].isdigit() else None


def columns_of(project: Project, copies: list[Function], kept: Function) -> list[Column] | Decline:
    rows = [tolerances(project).slots(copy) for copy in copies]
    if len({tuple(slot.kind for slot in row) for row in rows}) > 1:
        return Decline("no-default", "Their comparisons do not take the same tolerances.")
    found: dict[object, dict[Function, list[Slot]]] = {}
    for slots in zip(*rows, strict=True):
        if len(set(map(value_of, slots))) > 1:
            if any(not slot.node and not (slot.default and slot.is_open) for slot in slots):
                return Decline("no-default", f"One leaves out {slots[0].keyword}, and no value is known to equal that.")
            if any(slot.node and not slot.is_literal for slot in slots):  # It is in another position in some copy.
                return Decline("no-default", f"One computes {slots[0].keyword}, which its test could not pass.")
            column = found.setdefault((slots[0].kind, *map(value_of, slots)), {})
            for copy, slot in zip(copies, slots, strict=True):
                column.setdefault(copy, []).append(slot)
    if len(found) > _MOST_PARAMETERS:
        return Decline("too-many-values", f"They would need {len(found)} parameters.")
    names = naming.name_slots(
        project, [slots[kept][0] for slots in found.values()], naming.names_in_use(project, copies)
    )
    if names is None:
        return Decline("no-good-name", "Every name for one of the parameters is taken.")
    return list(map(Column, names, found.values()))
