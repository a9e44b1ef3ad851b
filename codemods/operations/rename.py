"""This operation renames a test, a helper or a class, together with everything that refers to it."""

import ast
import re
from collections.abc import Collection, Iterator

from codemods.edits.draft import Draft
from codemods.edits.positions import offset_of_name
from codemods.index import syntax
from codemods.index.files import stem_of
from codemods.index.hooks import is_hook
from codemods.index.listings import listing_of, script_that_calls
from codemods.index.memo import remembered
from codemods.index.mentions import Mention, mentions
from codemods.index.module import Class, Function, Import, Module
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.add_attribute import attribute_concerns
from codemods.operations.change_id import id_concerns, order_concerns
from codemods.operations.operation import Concern, Doubt, Operation, checked
from codemods.operations.own_members import member_lookups

Definition = Function | Class
_LISTINGS = ("items", "keys", "values", "copy", "get")
# These are given `globals()` only to look up the names in a piece of code.
_TAKE_A_NAMESPACE = ("eval", "exec", "get_type_hints", "__import__", "timeit", "Timer")


def rename(project: Project, definition: Definition, name: str) -> Operation:
    """A method's overrides are renamed with it. A test that the new name makes run is listed in `revived`."""
    definitions = _with_overrides(project, definition)
    references: list[Mention] = []
    unclear: list[Concern] = []
    for found in _references(project, definitions):
        if isinstance(found, Mention):
            references.append(found)
        else:
            unclear.append(found)
    renamed = {old: new for item in definitions for old, new in _new_ids(project, item, name)}

    def concerns() -> Iterator[Concern]:
        yield from new_name_concerns(project, definition.owner or definition.module, name)
        if isinstance(definition, Function) and (is_hook(definition) or definition.name.startswith("pytest_")):
            yield Decline("referenced", f"The test runner finds {definition.name} by its name.")
        if renamed and not _is_collected_as(project, definition, name):
            yield Decline("no-good-name", f"The test runner would not collect {name}.")
        yield from unclear
        for mention in references:
            yield from _reference_concerns(project, mention, definition.module, name)
        yield from id_concerns(project, renamed)
        if isinstance(definition, Function):
            yield from order_concerns(project, renamed)

    def edit(draft: Draft) -> None:
        draft.claim((definition.owner or definition.module, name))
        places = [(item.module, item.node) for item in definitions]
        for module, node in [*places, *((mention.scope.module, mention.node) for mention in references)]:
            start = offset_of_name(module.source, node, definition.name)
            draft.file(module).replace_text(start, start + len(definition.name), name)
            draft.file(module).moves_code = True

    paths = {item.module.path for item in definitions} | {mention.scope.module.path for mention in references}
    revived = () if renamed else tuple(_revived(project, definition, name))
    return Operation(edit, tuple(sorted(paths)), checked(concerns()), renamed=renamed, revived=revived)


def new_name_concerns(
    project: Project, scope: Module | Class, name: str, replaced: Collection[str] = ()
) -> Iterator[Concern]:
    """A new function or class must hide nothing. The names in `replaced` go in the same change, and so are free."""
    if not syntax.is_name(name):
        yield Decline("no-good-name", f"{name!r} is not a valid name.")
    elif name in replaced:
        return
    elif isinstance(scope, Class):
        # Only the runner reads a test, so code that may read any attribute is no danger to it.
        concerns = attribute_concerns(project, [scope], name)
        is_test = project.suite.is_test_name(name, scope)
        yield from (concern for concern in concerns if isinstance(concern, Decline) or not is_test)
    else:
        starring = (other for other in project.files.importers(scope) if other.stars)
        for module in (scope, *starring):
            if name in module.bindings or project.names.lookup(module, name):
                yield Decline("no-good-name", f"The name {name} is in use in {module.path}.")


def removal_concerns(project: Project, test: Function) -> Iterator[Concern]:
    """A test's name may go, or its parameters change, only if nothing but the runner uses it."""
    if len(_with_overrides(project, test)) > 1:
        yield Decline("referenced", f"{test.name} overrides a test, or a subclass overrides it.")
    if not test.owner and any(run.module is not test.module for run in project.suite.runs_of(test)):
        yield Decline("referenced", f"Another module imports {test.name}.")
    if test.owner and any(
        test.name in heir.bindings for heir in project.hierarchy.family(test.owner) if heir is not test.owner
    ):
        yield Decline("referenced", f"A related class sets {test.name} too.")
    if uses := project.uses.of(test):
        yield Decline("referenced", f"{test.name} is used at {uses[0].where}.")
    if path := project.files.unreadable_with(test.name):
        yield Decline("referenced", f"{test.name} is named in {path}, which cannot be parsed.")
    yield from _lookup_concerns(project, test)


def _lookup_concerns(project: Project, function: Function) -> Iterator[Doubt]:
    lookups = [*_computed_lookups(project, function.owner or function.module)]
    if where := script_that_calls(project, function):
        yield Doubt(f"A script in a string at {where} calls {function.name}; see that it still can.")
    if on_self := project.uses.computed_lookup(function):
        lookups.append((".*", on_self.where))
    for pattern, where in lookups:
        if re.fullmatch(pattern, function.name):
            yield Doubt(f"{where} looks functions up by a computed name; see that {function.name} is not one.")


@remembered
def _computed_lookups(project: Project, scope: Module | Class) -> list[tuple[str, str]]:
    """Each place that lists the members of a class or module, or computes a name, comes with a pattern for those."""
    if isinstance(scope, Class):
        return member_lookups(project, scope)
    found = []
    for mention in mentions(scope, "globals"):
        user = mention.parents[1] if mention.call else None
        if isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load):
            found.append((syntax.name_pattern(user.slice), mention.where))
        elif user and _may_list(user):
            found.append((".*", mention.where))
    if listing := listing_of(project, scope):
        found.append((".*", listing.where))
    return found


def _may_list(user: ast.AST) -> bool:
    """This use of `globals()` may go through all of them."""
    if isinstance(user, ast.Call):
        return syntax.last_name(user.func) not in _TAKE_A_NAMESPACE
    return isinstance(user, ast.For | ast.comprehension) or syntax.last_name(user) in _LISTINGS


def _with_overrides(project: Project, definition: Definition) -> list[Definition]:
    found = [definition]
    if definition.owner and definition.owner.own(definition.name) is definition:
        for item in found:
            members = (cls.own(item.name) for cls in project.hierarchy.family(item.owner)) if item.owner else ()
            found += [member for member in members if isinstance(member, Definition) and member not in found]
    return found


def _references(project: Project, definitions: list[Definition]) -> Iterator[Mention | Concern]:
    """A mention that certainly means one of them is yielded, and one that may do so gives a concern."""
    first = definitions[0]
    functions = [item for item in definitions if isinstance(item, Function)]
    possible = {mention.node for function in functions for mention in project.uses.of(function)}
    for mention in project.uses.mentions(first.name, *dict.fromkeys(item.module for item in definitions)):
        node, module = mention.node, mention.scope.module
        meanings = _meanings(project, mention)
        is_rebound = isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        if meanings and all(meaning in definitions for meaning in meanings) and not is_rebound:
            yield mention
        elif any(meaning in definitions for meaning in meanings):
            yield Decline("referenced", f"{mention.where} gives {first.name} another meaning too.")
        elif not meanings and isinstance(node, ast.Attribute | ast.Constant | ast.Global):
            is_near = module is first.module or _may_name(mention, first)
            if is_near or node in possible:
                yield Doubt(f"{mention.where} keeps the name {first.name}; see that it means something else there.")
    for function in functions:
        yield from _lookup_concerns(project, function)
    if path := project.files.unreadable_with(first.name):
        yield Decline("referenced", f"{first.name} is named in {path}, which cannot be parsed.")


def _may_name(mention: Mention, definition: Definition) -> bool:
    return f"{stem_of(definition.module.path)}." in (syntax.string_value(mention.node) or "")


def _meanings(project: Project, mention: Mention) -> list[object]:
    node, scope, names = mention.node, mention.scope, project.names
    found: list[object] = []
    if isinstance(node, ast.alias) and isinstance(statement := mention.parents[0], ast.ImportFrom):
        found = [names.imported(scope.module, Import(statement.module or "", statement.level, node.name, statement))]
    elif isinstance(node, ast.Constant):
        exported = scope.module.bindings.get("__all__", [])
        if any(binding.statement in mention.parents for binding in exported):
            found = [names.lookup(scope.module, str(node.value))]
    elif isinstance(node, ast.Attribute):
        if isinstance(scope, Function) and (members := project.hierarchy.dispatch_on_self(scope, node)) is not None:
            found = [*members]
        elif isinstance(base := names.resolve(scope, node.value), Class):
            found = [project.hierarchy.find(base, node.attr)]
        else:
            found = [names.resolve(scope, node)]
    elif isinstance(node, ast.Name):
        found = [names.resolve(scope, node)]
    return [meaning for meaning in found if meaning]


def _reference_concerns(project: Project, mention: Mention, home: Module, name: str) -> Iterator[Concern]:
    module = mention.scope.module
    if not project.suite.is_test_code(module):
        yield Decline("referenced", f"{mention.where} refers to it, and is not test code.")
    if isinstance(mention.node, ast.alias) and not mention.node.asname and module is not home:
        yield from new_name_concerns(project, module, name)
    if isinstance(mention.node, ast.Name) and any(isinstance(item.node, ast.Name) for item in mentions(module, name)):
        yield Decline("no-good-name", f"The name {name} is in use in {module.path}.")


def _is_collected_as(project: Project, definition: Definition, name: str) -> bool:
    if isinstance(definition, Function):
        return project.suite.is_test_name(name, definition.owner, definition.module)
    return project.hierarchy.may_be_test_case(definition) or project.suite.is_test_class_name(name, definition.module)


def _new_ids(project: Project, definition: Definition, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(definition, Function):
        tests = list(project.suite.runs_of(definition))
    else:
        classes = [definition]
        for cls in classes:
            classes += cls.classes
        tests = [test for cls in classes for test in project.suite.tests_of(cls)]
    for test in tests:
        yield test.id, "::".join(name if part == definition.name else part for part in test.id.split("::"))


def _revived(project: Project, definition: Definition, name: str) -> Iterator[str]:
    suite, hierarchy = project.suite, project.hierarchy
    if not _is_collected_as(project, definition, name):
        return
    if isinstance(definition, Class):
        methods = {method.name for cls in hierarchy.lineage(definition) for method in cls.functions}
        prefix = _id_of(definition).removesuffix(definition.name) + name
        if project.files.is_collected(definition.module.path):
            yield from (f"{prefix}::{test}" for test in sorted(methods) if suite.is_test_name(test, definition))
    elif definition.owner:
        heirs = (heir for heir in hierarchy.descendants(definition.owner) if suite.would_collect(heir))
        yield from (f"{_id_of(heir)}::{name}" for heir in heirs if project.files.is_collected(heir.module.path))
    elif project.files.pytest_collects(definition.module.path):
        yield f"{definition.module.path}::{name}"


def _id_of(cls: Class) -> str:
    return f"{cls.module.path}::{cls.qualname.replace('.', '::')}"
