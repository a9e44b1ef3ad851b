"""Some code treats the methods that a class defines otherwise than those that it inherits."""

import ast
from collections.abc import Iterator

from codemods.index import syntax
from codemods.index.decorators import Behavior, Decorator
from codemods.index.definitions import has_metaclass, nodes_spelling, owner_of
from codemods.index.memo import by_text, remembered
from codemods.index.mentions import Mention
from codemods.index.module import Class, Function, Variable
from codemods.index.project import Project
from codemods.index.receivers import receiver_kind
from codemods.index.reflection import dict_holder, lists_its_globals, runner_handles_definitions
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt

# Each of these changes a test, or the class, by what `dir` lists, and so treats inherited tests alike.
_TREAT_ALIKE = ("unittest.mock.patch", "django.test.", "ddt.ddt")
_CHANGES_METHODS = Behavior.PATCHES | Behavior.EXPANDS | Behavior.OPAQUE | Behavior.WRAPS | Behavior.UNKNOWN
# These are given a class, and do not care where its methods are written.
_INDIFFERENT = frozenset(
    ["super", "isinstance", "issubclass", "makeSuite", "loadTestsFromTestCase", "getTestCaseNames", "run_unittest"]
)
# These get no member of a class, or only one that the call names. `object` is that of `mock.patch`.
_TAKE_NO_METHODS = _INDIFFERENT | {"hasattr", "setattr", "delattr", "object"}
_SHOW_THE_HIERARCHY = ("__subclasses__", "__bases__", "__base__", "__mro__", "mro")


@remembered
def changes_methods(project: Project, cls: Class) -> list[Decorator]:
    """These decorators of the class may change its methods. A mark never does, and holds for inherited ones too."""
    return [
        decorator
        for decorator in project.decorators.on(cls)
        if decorator.behavior & _CHANGES_METHODS and not decorator_name(project, decorator).startswith("pytest.mark.")
    ]


def decorator_name(project: Project, decorator: Decorator) -> str:
    return project.names.qualified(decorator.scope, syntax.callee(decorator.node))


def helper_holder_concerns(project: Project, base: Class) -> Iterator[Concern]:
    """A decorator of the base may wrap a method that the base gains."""
    for decorator in changes_methods(project, base):
        if not decorator_name(project, decorator).startswith(_TREAT_ALIKE):
            yield Decline("class-decorator", f"{decorator.label} may rewrite the methods of {base.name}.")


@remembered
def builder_concerns(project: Project, cls: Class) -> list[Concern]:
    """Whatever builds the class, or is handed it, must treat an inherited method as it treats the class's own."""
    return list(_builder_concerns(project, cls))


def class_decorator_concerns(project: Project, cls: Class) -> Iterator[Concern]:
    for decorator in changes_methods(project, cls):
        name = decorator_name(project, decorator)
        if _lists_own_members(project.names.resolve(cls.outer, syntax.callee(decorator.node))):
            yield Decline("class-decorator", f"{decorator.label} handles only the methods that {cls.name} defines.")
        elif not name.startswith((*_TREAT_ALIKE, "parameterized.")):
            yield Doubt(f"{decorator.label} may rewrite the methods of {cls.name}; see that it finds inherited ones.")


def _builder_concerns(project: Project, cls: Class) -> Iterator[Concern]:
    yield from class_decorator_concerns(project, cls)
    for decorator in changes_methods(project, cls):
        if decorator_name(project, decorator) == "parameterized.parameterized_class":
            yield Decline("class-decorator", f"{decorator.label} would leave inherited tests to run on {cls.name} too.")
    yield from _inherited_concerns(project, cls)
    for mention in class_mentions(project, cls):
        parent = mention.parents[0] if mention.parents else None
        callee = syntax.last_name(parent.func) if isinstance(parent, ast.Call) else ""
        if syntax.last_name(parent or mention.node) == "__dict__" or callee == "vars":
            yield Decline("tied-to-class", f"{mention.where} handles the methods of {cls.name} itself.")
        elif callee == "super" and getattr(mention.scope, "owner", None) is not cls:
            yield Decline("method-resolution", f"`super` at {mention.where} passes over the methods of {cls.name}.")
        elif not (
            isinstance(parent, ast.Attribute | ast.ClassDef | ast.Delete)
            or mention.call
            or _is_given_to_indifferent(project, mention)
        ):
            yield Doubt(f"{mention.where} hands {cls.name} to other code; see that it finds inherited methods too.")
    if where := lists_its_globals(cls.module):
        yield Doubt(f"{where} goes through the classes of its module; see that it finds inherited methods too.")
    if where := runner_handles_definitions(project):
        yield Doubt(f"{where} marks a test's function or asks where it is defined; see that a shared one suits it.")


def _is_given_to_indifferent(project: Project, mention: Mention) -> bool:
    """The project may have a function of its own that only passes the class on, as to unittest's loader."""
    call = mention.parents[0] if mention.parents else None
    if not isinstance(call, ast.Call):
        return False
    if syntax.last_name(call.func) in _INDIFFERENT:
        return True
    callee = project.names.resolve(mention.scope, call.func)
    if not isinstance(callee, Function) or callee.owner or call.args[:1] != [mention.node]:
        return False
    return all(_only_passes_on(binding.target) for binding in callee.module.bindings[callee.name])


def _only_passes_on(symbol: object) -> bool:
    """The symbol is a function that gives its first argument to none but the indifferent, or an alias of one."""
    if isinstance(symbol, Variable):
        return symbol.value is not None and syntax.last_name(symbol.value) in _INDIFFERENT
    if not isinstance(symbol, Function) or symbol.node.decorator_list or "locals" in symbol.globals:
        return False
    first = [parameter.arg for parameter in syntax.positional_parameters(symbol.node.args)[:1]]
    users = [symbol.parents[node] for node in symbol.name_nodes if node.id in first]
    return bool(users) and all(
        isinstance(user, ast.Call) and syntax.last_name(user.func) in _INDIFFERENT for user in users
    )


@remembered
def _inherited_concerns(project: Project, cls: Class) -> list[Concern]:
    """These hold for every subclass too."""
    found: list[Concern] = []
    if has_metaclass(cls) or "__init_subclass__" in cls.bindings or "__metaclass__" in cls.bindings:
        found.append(Doubt(f"{cls.name} takes part in building its subclasses; see that inherited methods suit it."))
    for mention in class_mentions(project, cls):
        if mention.parents and syntax.last_name(mention.parents[0]) in _SHOW_THE_HIERARCHY:
            found.append(Doubt(f"{mention.where} walks the classes around {cls.name}; see that a move suits it."))
    for method in cls.functions:
        if _reads_own_dict(method):
            found.append(Doubt(f"{method.qualname} lists what its class defines, which will be less."))
    for base in project.hierarchy.bases(cls):
        if isinstance(base, Class) and cls not in project.hierarchy.lineage(base):
            found += _inherited_concerns(project, base)
    return list(dict.fromkeys(found))


@by_text
def _reads_own_dict(method: Function) -> bool:
    """The method gets hold of its class, and lists what something other than an instance defines."""
    nodes = nodes_spelling(method, "__dict__", "vars", "__subclasses__")
    if any(syntax.last_name(node) == "__subclasses__" for node in nodes):
        return True
    is_bound_to_class = method.is_decorated("classmethod")
    holders = [holder for node in nodes if (holder := dict_holder(node))]
    asks_for_class = any(
        isinstance(node, ast.Call | ast.Attribute) and receiver_kind(method, node) == "self" for node in nodes
    )
    if is_bound_to_class or asks_for_class:
        return any(is_bound_to_class or syntax.dotted(holder) != method.receiver for holder in holders)
    return False


def _lists_own_members(decorator: object) -> bool:
    """A decorator that lists the class with `dir` as well may only be copying it."""
    nodes = syntax.walk(decorator.node) if isinstance(decorator, Function | Class) else []
    loops = [node.iter for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    lists_all = any(syntax.last_name(node) in ("dir", "getmembers", "__mro__", "mro") for node in nodes)
    return not lists_all and any(map(dict_holder, syntax.walk(*loops)))


@remembered
def class_mentions(project: Project, cls: Class) -> list[Mention]:
    """The result holds each expression that stands for the class."""
    return [
        mention
        for mention in project.uses.mentions(cls.name, cls.module)
        if isinstance(mention.node, ast.Name | ast.Attribute)
        and project.names.resolve(mention.scope, mention.node) is cls
    ]


@remembered
def member_lookups(project: Project, cls: Class) -> list[tuple[str, str]]:
    """Each place that may take methods from the class without naming them comes with a pattern for their names."""
    found = []
    for mention in (item for heir in project.hierarchy.descendants(cls) for item in class_mentions(project, heir)):
        user = mention.parents[1 if isinstance(mention.parents[0], ast.keyword) else 0]
        name = syntax.last_name(getattr(user, "func", user))
        if name == "getattr" and isinstance(user, ast.Call):
            found.append((syntax.name_pattern(user.args[1]), mention.where))
        elif _is_given_to_indifferent(project, mention):
            continue
        elif name == "__dict__" or (isinstance(user, ast.Call) and not mention.call and name not in _TAKE_NO_METHODS):
            found.append((".*", mention.where))  # PyTorch's `copy_tests` puts them on another class.
    return found


def handled_from_outside(project: Project, method: Function) -> Iterator[Concern]:
    """Code that takes the function from its class may mark it, and would then mark it for every class."""
    for heir in project.hierarchy.descendants_where(owner_of(method), _taken_methods, project):
        where = _taken_methods(project, heir).get(method.name)
        if where and project.hierarchy.find(heir, method.name) is method:
            yield Decline("tied-to-class", f"{where} handles the methods of {heir.name} itself.")


@remembered
def _taken_methods(project: Project, cls: Class) -> dict[str, str]:
    taken = {}
    for mention in class_mentions(project, cls):
        match mention.parents:
            case (ast.Attribute() as member, ast.Call() as call, *_) if call.func is member:
                continue
            case (ast.Attribute() as member, ast.Assign() as alias, *_) if alias.value is member:
                if not isinstance(mention.scope, Class):
                    taken[member.attr] = mention.where
            case (ast.Attribute() as member, *_):
                taken[member.attr] = mention.where
    return taken


@remembered
def is_only_a_base(project: Project, cls: Class) -> bool:
    """The answer is yes where every class that inherits from it is one that we see."""
    for mention in class_mentions(project, cls):
        parent, scope = mention.parents[0] if mention.parents else None, mention.scope
        is_base = isinstance(parent, ast.ClassDef) and mention.node in parent.bases
        is_seen_base = is_base and not isinstance(scope, Function) and project.files.is_parsed(scope.module.path)
        if not (is_seen_base or _is_given_to_indifferent(project, mention) or isinstance(parent, ast.Attribute)):
            return False
    return not project.files.unreadable_with(cls.name)
