"""This operation gives a class a new attribute or helper method."""

import ast
import re
import unittest
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from codemods.edits import classes
from codemods.edits.draft import Draft
from codemods.index import known, syntax
from codemods.index.attributes import Touched, touched_by_class, touched_by_runner
from codemods.index.decorators import Behavior
from codemods.index.definitions import has_plain_receiver, names_read_by_body, owner_of
from codemods.index.memo import remembered
from codemods.index.mentions import after_loose_dots, mentions
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt, Operation, checked, first_decline
from codemods.operations.own_members import member_lookups

_LOWER_CASE_HOLDER = re.compile(r"[ (.=\[][a-z_]\w*+\.$")
_OF_TEST_CASE = frozenset(dir(unittest.TestCase()))
_READ_BY_PYTEST = known.CLASS_HOOKS | {"pytestmark", "place_as", "runTest"}
# The known subclasses of `TestCase` read these besides.
_READ_BY_FRAMEWORK = {
    "django": "allowed_host async_client async_client_class available_apps client client_class cls_atomics databases "
    "fixtures host live_server_url modify_settings port reset_sequences serialized_rollback server_thread settings "
    "static_handler",
    "absl": "create_tempdir create_tempfile enter_context tempfile_cleanup",
}
_READ_BY_FRAMEWORK["rest_framework"] = _READ_BY_FRAMEWORK["django"]


def add_attributes(project: Project, cls: Class, values: Mapping[str, str]) -> Operation:
    """Each name is bound to its code, after the attributes that open the class."""

    def edit(draft: Draft) -> None:
        # Another class of the family must not take one of the names in the same stage.
        draft.claim(*((heir, name) for heir in project.hierarchy.descendants(cls) for name in values))
        draft.claim((cls, "its attributes"))
        classes.add_attributes(draft.file(cls.module), cls, [f"{name} = {code}" for name, code in values.items()])

    concerns = (concern for name in values for concern in attribute_concerns(project, [cls], name))
    return Operation(edit, (cls.module.path,), checked(concerns))


def is_free_attribute(project: Project, holders: Sequence[Class], name: str) -> bool:
    """This picks among names. It rules out those that are taken, and `attribute_concerns` gives the doubts."""
    return not first_decline(attribute_concerns(project, holders, name))


def attribute_concerns(project: Project, holders: Sequence[Class], name: str) -> Iterator[Concern]:
    """Nothing that can get hold of one of these classes, or of a subclass, may read or set the name."""
    if not syntax.is_name(name):
        yield Decline("no-good-name", f"{name!r} is not a valid name.")
    relatives = _relatives_of(project, tuple(holders))
    if where := _user_of(project, relatives, name):
        yield Decline("no-good-name", f"The name {name} is in use {where}.")
    for touched in [*relatives.touched_unseen, touched_by_runner(project)]:
        yield from _unknown_uses(touched, name)
    for unknown, verb in relatives.unresolved:
        yield Doubt(f"{unknown} could not be resolved; see that it does not {verb} `{name}`.")


class _Relatives(NamedTuple):
    """This sums up a family of classes once, since it may be asked about as many names as it has members."""

    classes: set[Class]
    users: dict[str, str]  # Each name that is taken has its first user.
    touched_unseen: list[Touched]  # These go by computed names, or hand the test to strangers.
    unresolved: list[tuple[str, str]]  # Each base or decorator comes with what it may do to an attribute.


@remembered
def _relatives_of(project: Project, holders: tuple[Class, ...]) -> _Relatives:
    hierarchy = project.hierarchy
    classes = dict.fromkeys(relative for cls in holders for relative in hierarchy.family(cls))
    relatives = _Relatives(set(classes), {}, [], [])
    for cls in reversed(classes):
        relatives.users.update(_taken_by(project, cls))
    for cls in classes:
        if (touched := touched_by_class(project, cls)).patterns or touched.strangers:
            relatives.touched_unseen.append(touched)
        relatives.unresolved.extend((f"The base class {base}", "read") for base in hierarchy.unresolved_bases(cls))
        decorators = project.decorators.on(cls)
        relatives.unresolved.extend((item.label, "use") for item in decorators if Behavior.UNKNOWN in item.behavior)
    return relatives


@remembered
def _taken_by(project: Project, cls: Class) -> dict[str, str]:
    """Of several users of a name, the nearest to the class is written last."""
    users: dict[str, str] = {}
    for base in reversed(project.hierarchy.externals(cls)):
        users |= dict.fromkeys(_READ_BY_FRAMEWORK.get(base.partition(".")[0], "").split(), f"by {base}")
    users |= {name: f"at {where}" for name, where in touched_by_class(project, cls).names.items()}
    # A new attribute would hide a global of its name from the class's body.
    return users | dict.fromkeys([*cls.bindings, *names_read_by_body(cls)], f"in {cls.name}")


def _user_of(project: Project, relatives: _Relatives, name: str) -> str | None:
    if name in _OF_TEST_CASE or name in _READ_BY_PYTEST or name.startswith("__"):
        return "by the test runner"
    if name in relatives.users:
        return relatives.users[name]
    where = next((where for holder, where in _reached_by_name(project, name) if holder in relatives.classes), None)
    where = where or touched_by_runner(project).names.get(name)
    return f"at {where}" if where else None


@remembered
def _reached_by_name(project: Project, name: str) -> list[tuple[object, str]]:
    """Each place that spells a class and this attribute, as `Class.name` does, comes after that class."""
    found: list[tuple[object, str]] = []
    modules = project.files.with_word(name)
    for mention in (mention for module in modules for mention in mentions(module, name, _may_follow_a_class)):
        holder = mention.node.value if isinstance(mention.node, ast.Attribute) else None
        if mention.parents and isinstance(call := mention.parents[0], ast.Call) and mention.node in call.args[1:2]:
            holder = call.args[0]  # It may be `setattr(Class, "name", value)`.
        if holder and syntax.last_name(holder)[:1].isupper():
            found.append((project.names.resolve(mention.scope, holder), mention.where))
    return found


def _may_follow_a_class(module: Module, start: int, end: int) -> bool:
    """The name may end a string that is an argument, or follow a capitalised name. Most of its hits are locals."""
    text = module.source.text
    if text.startswith(("'", '"'), end):
        return not text.startswith((":", "]"), end + 1)
    if text.endswith(".", 0, start):
        return not _LOWER_CASE_HOLDER.search(text, max(start - 50, 0), start)
    return start in after_loose_dots(module)


def _unknown_uses(touched: Touched, name: str) -> Iterator[Doubt]:
    for pattern, where in touched.patterns.items():
        if re.fullmatch(pattern, name):
            yield Doubt(f"{where} uses attributes by a computed name; see that `{name}` is not one of them.")
    for stranger, where in touched.strangers.items():
        yield Doubt(f"{where} hands the test to {stranger}; see that it does not use `{name}`.")


def borrowed_concerns(project: Project, method: Function) -> Iterator[Concern]:
    """A method that comes to need an attribute, a helper or `super()` of its class may run on no other class."""
    owner, hierarchy = owner_of(method), project.hierarchy
    for mention in project.uses.beyond_self(method):
        node, scope = mention.node, mention.scope
        if isinstance(node, ast.Constant):
            yield Doubt(f"{mention.where} names {method.name} in a string; see that no other class takes it over.")
        elif isinstance(node, ast.Attribute) and isinstance(project.names.resolve(scope, node.value), Class):
            caller = scope.owner if isinstance(scope, Function) else scope
            first = mention.call.args[:1] if mention.call else []
            passes_self = isinstance(scope, Function) and any(receiver_kind(scope, item) for item in first)
            is_heir = isinstance(caller, Class) and owner in hierarchy.lineage(caller)
            if not (is_heir and (passes_self or caller is scope)):
                yield Decline("tied-to-class", f"{mention.where} may run {method.qualname} on another class.")
    for pattern, where in member_lookups(project, owner):
        if re.fullmatch(pattern, method.name):
            yield Doubt(f"{where} may take methods from {owner.name}; see that no other class gets {method.name}.")


def self_concerns(project: Project, method: Function) -> Iterator[Concern]:
    """The method will read a new attribute from `self`, which must be an instance of its class all through it."""
    if not has_plain_receiver(method):
        yield Decline("tied-to-class", f"{method.qualname} has no `self`, or uses that name for something else too.")
    yield from borrowed_concerns(project, method)
