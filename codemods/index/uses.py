"""These facts say who calls a function or otherwise refers to it, and which names the tests patch."""

import ast
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from codemods.index import syntax
from codemods.index.files import Files, stem_of
from codemods.index.hierarchy import Hierarchy, Member
from codemods.index.memo import Memo, remembered
from codemods.index.mentions import Mention, Sieve, is_used_as_word, mentions
from codemods.index.module import Class, External, Function, Module
from codemods.index.patches import is_patched_in
from codemods.index.receivers import receiver_kind

_LOOKED_INTO = re.compile(r"getattr\(\s*(\w*)(?!\w|\.(?!__class__))")
_ENVIRONMENT = ("setenv", "delenv", "putenv", "unsetenv", "EnvironmentVarGuard")


class Uses:
    def __init__(self, files: Files, hierarchy: Hierarchy) -> None:
        self._files, self._names, self._hierarchy = files, files.names, hierarchy
        self.memo = Memo()
        self._mentions: dict[str, list[Mention]] = {}
        self._uses: dict[Function, list[Mention]] = {}
        self._patched: dict[tuple[str, tuple[Module, ...]], bool] = {}
        self._acquainted: dict[Class, tuple[set[str], set[str]]] = {}
        self._dispatched: dict[ast.Attribute, list[Member] | None] = {}

    def mentions(self, name: str, *homes: Module) -> list[Mention]:
        """This searches the test code, and any other file that imports one of these modules."""
        if name not in self._mentions:
            self._mentions[name] = _mentions_in(self._files.with_word(name), name)
        return self._mentions[name] + _mentions_in(self._others(name, homes), name)

    def _others(self, name: str, homes: Sequence[Module]) -> Iterator[Module]:
        paths = {path for home in homes for path in self._files.outside_importers_of(home.path)}
        paths.update(home.path for home in homes if not self._files.is_parsed(home.path))
        needle = name.encode()
        for path in sorted(paths):
            if (needle in self._files.data(path) or not name.isascii()) and (module := self._files.load(path)):
                yield module

    def of(self, function: Function) -> list[Mention]:
        """The result holds every mention that may mean this function."""
        if function not in self._uses:
            if function.owner:
                self._uses[function] = self._method_uses(function, function.owner, None)
            else:
                found = self.mentions(function.name, function.module)
                self._uses[function] = list(self._function_uses(found, function))
        return self._uses[function]

    @remembered
    def beyond_self(self, method: Function) -> list[Mention]:
        """This is `of`, but it may leave out each `self.name(...)`. Those are most, and take long to find."""
        return self._method_uses(method, method.owner, _is_not_on_self) if method.owner else self.of(method)

    def _method_uses(self, method: Function, owner: Class, sieve: Sieve | None) -> list[Mention]:
        homes = [method.module, *{heir.module: None for heir in self._hierarchy.descendants(owner)}]
        by_member = self._by_member(method.name, sieve)
        found = [mention for _, mention in sorted([*by_member.get(None, ()), *by_member.get(method, ())])]
        found += _mentions_in(self._others(method.name, homes), method.name)
        return [mention for mention in found if self._may_be_method(mention, method)]

    @remembered
    def _by_member(self, name: str, sieve: Sieve | None) -> dict[Member | None, list[tuple[int, Mention]]]:
        """Many classes may each use their own method of one name. Those mentions, numbered, are sorted out once."""
        found: dict[Member | None, list[tuple[int, Mention]]] = {}
        for number, mention in enumerate(_mentions_in(self._files.with_word(name), name, sieve)):
            members = self._dispatch(mention, mention.node) if isinstance(mention.node, ast.Attribute) else None
            for member in [None] if members is None else members:
                found.setdefault(member, []).append((number, mention))
        return found

    def is_mentioned(self, definition: Function | Class) -> bool:
        """Its name stands somewhere other than after `def` or `class`, or a computed name may find it."""
        name, owner = definition.name, definition.owner
        relatives = (cls.module for cls in self._hierarchy.family(owner)) if owner else ()
        modules = itertools.chain(self._files.with_word(name), relatives, self._others(name, [definition.module]))
        if any(is_used_as_word(module, name) for module in modules) or self._files.unreadable_with(name):
            return True
        return isinstance(definition, Function) and self.computed_lookup(definition) is not None

    def _function_uses(self, found: list[Mention], function: Function) -> Iterator[Mention]:
        aliases = {node.asname for m in found if isinstance(node := m.node, ast.alias) and node.asname}
        for mention in [
            *found,
            *(m for alias in sorted(aliases) for m in self.mentions(alias, function.module)),
        ]:
            node = mention.node
            if isinstance(node, ast.Constant):
                if (
                    mention.scope.module is function.module
                    or stem_of(function.module.path) in mention.scope.module.words
                ):
                    yield mention
            elif isinstance(node, ast.Name | ast.Attribute) and _may_be_imported(mention):
                symbol = self._names.resolve(mention.scope, node)
                if symbol is function or (symbol is None and _is_global_of(mention, function.module)):
                    yield mention

    def _may_be_method(self, mention: Mention, function: Function) -> bool:
        node, scope, owner = mention.node, mention.scope, function.owner
        assert owner
        if isinstance(node, ast.Name):
            return scope is owner and isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Attribute):
            if (members := self._dispatch(mention, node)) is not None:
                return function in members
            base = self._names.resolve(scope, node.value)
            if isinstance(base, Class):
                return self._hierarchy.find(base, node.attr) is function
            if isinstance(base, Module | External):
                return False
        elif not isinstance(node, ast.Constant):
            return False
        return self._knows_class(scope.module, owner)

    def _dispatch(self, mention: Mention, node: ast.Attribute) -> list[Member] | None:
        """The result is all that it can be, if it is an attribute of `self` or `super()`."""
        if node not in self._dispatched:
            self._dispatched[node], scope = None, mention.scope
            in_local_class = any(isinstance(parent, ast.ClassDef) for parent in mention.parents[:-1])
            if isinstance(scope, Function) and scope.owner and not in_local_class:
                kind = receiver_kind(scope, node.value)
                start = getattr(node.value, "args", [])[:1]  # `super(Other, self)` starts elsewhere.
                is_super = kind == "super" and all(self._names.resolve(scope, c) is scope.owner for c in start)
                if kind == "self" or is_super:
                    self._dispatched[node] = self._hierarchy.dispatch(scope.owner, node.attr, through_super=is_super)
        return self._dispatched[node]

    def _knows_class(self, module: Module, cls: Class) -> bool:
        """Code in the module could get hold of an instance."""
        if cls not in self._acquainted:
            heirs = self._hierarchy.descendants(cls)
            paths = {relative.module.path for relative in self._hierarchy.family(cls)}
            paths.update(*(self._names.locations(heir.module) for heir in heirs))
            self._acquainted[cls] = paths, {heir.name for heir in heirs}
        paths, names = self._acquainted[cls]
        return module.path in paths or not names.isdisjoint(module.words) or stem_of(module.path) == "conftest"

    def computed_lookup(self, function: Function) -> Mention | None:
        """The result is a `getattr(self, <computed name>)` that may find this method."""
        for cls in self._hierarchy.family_where(function.owner, _computed_lookups) if function.owner else ():
            for pattern, mention in _computed_lookups(cls):
                if pattern.fullmatch(function.name):
                    return mention
        return None

    @cached_property
    def called_by_skip_decorators(self) -> set[object]:
        """The project itself calls these at import, in the condition of a skip."""
        called: set[object] = set()
        for mention in [mention for name in ("skipIf", "skipUnless", "skipif") for mention in self.mentions(name)]:
            condition = syntax.argument(mention.call, 0, "condition") if mention.call else None
            calls = [node for node in syntax.walk(condition) if isinstance(node, ast.Call)] if condition else []
            called.update(self._names.resolve(mention.scope, call.func) for call in calls)
        return called

    def is_patched(self, name: str, *homes: Module) -> bool:
        """Something rebinds, patches or mutates a global or module attribute of this name."""
        if name in ("environ", "getenv"):
            if any(map(self._files.with_word, _ENVIRONMENT)):
                return True
            if name == "getenv" and self.is_patched("environ"):
                return True
        if (name, homes) not in self._patched:
            modules = itertools.chain(self._files.with_word(name), self._others(name, homes))
            self._patched[name, homes] = any(is_patched_in(module, name) for module in modules)
        return self._patched[name, homes]


def _mentions_in(modules: Iterable[Module], name: str, sieve: Sieve | None = None) -> list[Mention]:
    found = (mention for module in modules for mention in mentions(module, name, sieve))
    return [item for item in found if not (isinstance(item.node, ast.Constant) and _holds_rules(item.scope.module))]


def _is_not_on_self(module: Module, start: int, end: int) -> bool:
    text = module.source.text
    return not (text.endswith((" self.", "(self."), 0, start) and text.startswith("(", end))


@remembered
def _holds_rules(module: Module) -> bool:
    """A user's rule names in strings the code that it edits, and does not use that code."""
    return any(item.module in ("codemods.api", "codemods.testing") for item in module.imports)


def _may_be_imported(mention: Mention) -> bool:
    """This cheap test spares working out the locals of every function that has the word."""
    module, root = mention.scope.module, (syntax.dotted(mention.node) or "").partition(".")[0]
    if root in module.bindings or module.stars:
        return True
    return root in (mention.scope.local_imports if isinstance(mention.scope, Function) else mention.scope.bindings)


def _is_global_of(mention: Mention, module: Module) -> bool:
    node, scope = mention.node, mention.scope
    is_local = isinstance(scope, Function) and syntax.last_name(node) in scope.locals
    return isinstance(node, ast.Name) and scope.module is module and not is_local


@remembered
def _computed_lookups(cls: Class) -> list[tuple[re.Pattern[str], Mention]]:
    found = []
    for method in cls.functions:
        nodes = syntax.walk(method.node) if _may_look_up(method) else []
        # What is looked up only to read an attribute, as in `getattr(self, name).stop()`, is not called.
        holders = {node.value for node in nodes if isinstance(node, ast.Attribute)}
        for node in (node for node in nodes if node not in holders):
            if isinstance(node, ast.Call) and syntax.dotted(node.func) == "getattr" and len(node.args) > 1:
                key = node.args[1]
                is_own_name = syntax.last_name(key) == "_testMethodName"
                if receiver_kind(method, node.args[0]) and not isinstance(key, ast.Constant) and not is_own_name:
                    found.append((re.compile(syntax.name_pattern(key)), Mention(method, node, ())))
    return found


def _may_look_up(method: Function) -> bool:
    subjects = _LOOKED_INTO.findall(method.text) if "getattr" in method.text else ()
    return any(subject in (method.receiver, "type", "super", "") for subject in subjects)
