"""This module turns `setUp`, `tearDown`, the class hooks and the clean-ups into pytest's.

The plain form only renames the hooks. pytest runs `setup_method` before a class's own fixtures, and has nothing like
`addCleanup`, so some hierarchies need a fixture in its place.
"""

import ast

from codemods.api import Definition, Suite, Use
from codemods.transforms.pytest_asserts.methods import last_name
from codemods.transforms.pytest_asserts.receivers import TEST_CASE
from codemods.transforms.pytest_classes.fixtures import FIXTURE_HOOKS, Form, write_fixtures
from codemods.transforms.pytest_classes.hierarchy import (
    Access,
    HeldError,
    Hierarchy,
    function_node,
    is_test_case,
)

HOOKS = {
    "setUp": "setup_method",
    "tearDown": "teardown_method",
    "setUpClass": "setup_class",
    "tearDownClass": "teardown_class",
}


def hooks_used_by_name(suite: Suite) -> dict[Definition, list[Use]]:
    """The result holds each hook that is taken from a named class, as in `Base.setUp(self)`."""
    found: dict[Definition, list[Use]] = {}
    for file in suite.files:
        for node in file.nodes(ast.Attribute):
            is_named = node.attr in HOOKS and last_name(node.value) not in ("self", "cls", "super")
            if is_named and (hook := file.definition(node)):
                found.setdefault(hook, []).append(Use(file, node))
    return found


def convert_hooks(hierarchy: Hierarchy, by_name: dict[Definition, list[Use]]) -> None:
    known = {access.node for access in hierarchy.accesses(*HOOKS)}
    for hook in hierarchy.defining(*HOOKS):
        for file, use in by_name.get(hook, ()):
            if use not in known:
                raise HeldError("hook", file, use, f"{hook.qualified_name} is used outside its hierarchy.")
    for cls in hierarchy.classes:
        for name in HOOKS:
            if (member := cls.member(name)) and member.owner is cls:
                _require_plain(member)
    form = write_fixtures(hierarchy)
    names = HOOKS if form is Form.HOOKS else HOOKS | FIXTURE_HOOKS
    for name in sorted({hook.name for hook in hierarchy.defining(*HOOKS)}):
        _require_free(hierarchy, name, names[name])
    calls = {access: _targets(hierarchy, access) for access in hierarchy.accesses(*HOOKS)}
    idle = {access.statement for access, targets in calls.items() if not targets}
    called = {target for targets in calls.values() for target in targets}
    for hook in hierarchy.defining(*HOOKS):
        node = function_node(hook)
        is_empty = all(item in idle or isinstance(item, ast.Pass) for item in node.body)
        hides = is_empty and any(_next_definition(cls, hook.owner, hook.name) for cls in hierarchy.cases)
        if is_empty and form is Form.HOOKS and hook not in called and not hides and not hook.file.comments(node):
            hierarchy.add(hook.file, node, hook.file.remove(node))
            calls = {access: targets for access, targets in calls.items() if access.statement not in node.body}
        else:
            hierarchy.add(hook.file, node, hook.file.replace_name(node, names[hook.name]))
    for access, targets in calls.items():
        file, node_used = access.file, access.node
        if targets:
            hierarchy.add(file, node_used, file.replace_name(node_used, names[node_used.attr]))
        elif access.statement:
            hierarchy.add(file, node_used, file.remove(access.statement))
        else:
            raise access.held("hook", f"TestCase's own {node_used.attr} is used as a value.")


def _require_plain(hook: Definition) -> None:
    """pytest counts the parameters of a hook, and a wrapper would mislead it."""
    node, owner = hook.node, hook.owner
    assert owner
    wanted = {"classmethod"} if hook.name.endswith("Class") else set()
    if not isinstance(node, ast.FunctionDef) or {*map(last_name, node.decorator_list)} - {"override"} != wanted:
        raise HeldError("hook", hook.file, node, f"{owner.name}.{hook.name} is decorated, or is no plain method.")
    if len(node.args.args) != 1 or node.args.vararg or node.args.kwonlyargs:
        raise HeldError("hook", hook.file, node, f"{owner.name}.{hook.name} takes arguments.")
    if not hook.file.is_test_code:
        raise HeldError("library-base", hook.file, node, f"{hook.qualified_name} is library code.")
    for heir in (owner, *owner.subclasses):
        if not is_test_case(heir) and heir.is_test:
            raise HeldError("hook", hook.file, node, f"{heir.name} is no TestCase, and would start to run {hook.name}.")


def _require_free(hierarchy: Hierarchy, old: str, new: str) -> None:
    for cls in hierarchy.classes:
        if member := cls.member(new) or cls.member(HOOKS[old]):
            raise HeldError("name-taken", member.file, member.node, f"{cls.name} has both {old} and {member.name}.")


def _next_definition(cls: Definition, owner: Definition | None, name: str) -> Definition | None:
    """The result is the project's hook that `super()` finds for an instance of `cls`, in a method of `owner`."""
    order = cls.mro
    for base in order[order.index(owner) + 1 :] if owner in order else ():
        if isinstance(base, Definition) and (member := base.member(name)) and member.owner is base:
            return member
    return None


def _targets(hierarchy: Hierarchy, access: Access) -> list[Definition]:
    """The result holds the project's hooks that the access can mean. It is empty for `TestCase`'s, which do nothing."""
    file, name, receiver = access.file, access.node.attr, access.node.value
    heirs = list(filter(is_test_case, [access.cls, *access.cls.subclasses]))
    if file.refers_to(receiver, TEST_CASE):
        return []
    if isinstance(receiver, ast.Call) and last_name(receiver) == "super":
        start = file.definition(receiver.args[0]) if receiver.args else access.cls
        if not start:
            raise access.held("hook", "The class in `super` could not be resolved.")
        found = [_next_definition(heir, start, name) for heir in heirs]
    elif named := file.definition(receiver):
        if named not in hierarchy.classes:
            raise access.held(
                "hook", f"{access.cls.name} borrows {name} from {named.name}, which is not related to it."
            )
        found = [named.member(name)]
    else:
        found = [heir.member(name) for heir in heirs]
    if any(found) and not all(found):
        raise access.held("hook", f"This {name} is TestCase's for some classes, and the project's for others.")
    return list(filter(None, found))
