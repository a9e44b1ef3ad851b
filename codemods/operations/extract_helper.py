"""These are the preconditions for running a test's body from another method: a new helper, or the test of a base."""

from collections.abc import Iterator

from codemods.edits import excerpts
from codemods.index import syntax
from codemods.index.decorators import Behavior
from codemods.index.definitions import owner_of, super_names
from codemods.index.frames import frame_reader
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import borrowed_concerns
from codemods.operations.change_local import reflection_concerns
from codemods.operations.meanings import meaning
from codemods.operations.movable_method import body_concerns
from codemods.operations.operation import Concern
from codemods.operations.own_members import changes_methods, decorator_name


def helper_concerns(project: Project, test: Function) -> Iterator[Concern]:
    """The test's body will be one call, on `self` or `super()`."""
    yield from body_concerns(project, test)
    if super_names(test):
        yield Decline("method-resolution", f"`super()` in {test.qualname} would reach another method from a helper.")
    if not test.receiver or test.is_decorated("classmethod") or test.is_generator or not excerpts.has_own_lines(test):
        yield Decline("tied-to-class", f"{test.qualname} is not a plain method with a body of its own.")
    yield from borrowed_concerns(project, test)
    yield from reflection_concerns(test)
    if any(syntax.last_name(node) in ("funcName", "co_name") for node in test.nodes):
        yield Decline("reads-own-source", f"{test.qualname} asks which function ran, and that would be the helper.")
    if reader := frame_reader(project, test):
        yield Decline(
            "reads-own-source", f"{reader.qualname} looks at the stack, where it would find another function."
        )


def can_call_super(project: Project, override: Function, base: Function) -> bool:
    """`super()` runs the base's decorators again, and reaches the next class in each subclass's order."""
    for decorator in project.decorators.on(base):
        is_inert = decorator.behavior in (Behavior.NONE, Behavior.PARAMETRIZES)
        is_same_skip = (
            decorator.behavior is Behavior.SKIPS
            and syntax.structure(decorator.node) in map(syntax.structure, override.node.decorator_list)
            and all(_means_the_same(project, name, base, override) for name in syntax.names_read(decorator.node))
        )
        if not is_inert and not is_same_skip:
            return False
    for cls in project.hierarchy.lineage(owner_of(override))[1:]:
        # A class decorator wraps the base's test, and would now run inside the override's own wrappers.
        wrapping = (item for item in changes_methods(project, cls) if item.behavior is not Behavior.EXPANDS)
        if any(not decorator_name(project, item).startswith("django.test.") for item in wrapping):
            return False
    reached = project.hierarchy.dispatch(owner_of(override), base.name, through_super=True)
    return reached == [base] and not super_names(base) and "super" not in override.locals


def _means_the_same(project: Project, name: str, first: Function, second: Function) -> bool:
    is_of_a_class = name in owner_of(first).bindings or name in owner_of(second).bindings
    return not is_of_a_class and meaning(project, first, name) == meaning(project, second, name)
