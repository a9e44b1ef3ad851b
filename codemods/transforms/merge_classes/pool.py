"""The pool holds the methods that no change of this stage has taken yet."""

from collections.abc import Hashable

from codemods.clones.fingerprint import Fingerprint, fingerprint, group_by, outline
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, Function
from codemods.index.project import Project
from codemods.model import Decline, Problem
from codemods.transforms.sharing.homes import Homes
from codemods.transforms.sharing.methods import plain_methods, with_work, within_reach


class Pool:
    def __init__(self, project: Project) -> None:
        self.project, self.homes = project, Homes(project)
        self.min_lines = project.settings.min_lines
        self.problems: list[Problem] = []
        plain = plain_methods(project, "merge-classes")
        self.methods = with_work(plain)
        self.memo = Memo()
        self.taken: set[Function] = set()
        self.declined: dict[Function, Decline] = {}  # These can move nowhere.
        self.reported: set[Function] = set()  # The decline of a family speaks for these.
        self._shareable = set(plain)  # An empty method only goes along with others.
        self._too_deep: set[Function] = set()
        self.same_shape = group_by(within_reach(project, self.methods), lambda method: method.name, outline, self.shape)

    @remembered
    def fingerprint(self, method: Function) -> Fingerprint:
        """A method that is too deep to analyse is like no other."""
        try:
            return fingerprint(method, attributes=True)
        except RecursionError:
            if method not in self._too_deep:
                self._too_deep.add(method)
                self.problems.append(Problem(method.module.path, method.node.lineno, "nested too deeply to analyse"))
            return Fingerprint(repr(method), ())

    def shape(self, method: Function) -> Hashable:
        return self.fingerprint(method).shape

    def is_open(self, method: Function) -> bool:
        is_blocked = method in self.taken or method in self.declined or method in self._too_deep
        return method in self._shareable and not is_blocked

    def open_method(self, cls: Class, name: str) -> Function | None:
        member = cls.own(name)
        return member if isinstance(member, Function) and self.is_open(member) else None

    def may_rewrite(self, definition: Function | Class) -> bool:
        return self.project.workspace.may_rewrite(definition.module.path)
