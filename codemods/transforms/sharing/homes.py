"""This finds a home for shared methods: a base that their classes have, or a place and a name for a new mixin."""

import ast
import posixpath
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from codemods.edits import classes
from codemods.edits.spelling import NewImport
from codemods.index import syntax
from codemods.index.memo import Memo, remembered
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.carry_imports import NoHomeError
from codemods.operations.create_module import support_module
from codemods.operations.home import Home
from codemods.operations.method_resolution import shared_bases
from codemods.operations.move_to_module import import_from, imports_for
from codemods.operations.operation import first_decline
from codemods.operations.own_members import helper_holder_concerns
from codemods.operations.rename import new_name_concerns
from codemods.transforms.sharing.mixin_names import MixinNames

Code = Sequence[tuple[Function, bool]]  # Each function comes with whether its decorators and defaults move too.
_END_OF_FILE = 1 << 30


def _first_in(module: Module, users: Sequence[Class]) -> Class | None:
    """A mixin must stand above the first class of its module that uses it."""
    return min((cls for cls in users if cls.module is module), key=lambda cls: cls.node.lineno, default=None)


class Homes:
    """Each stage has one of these, since it reserves the new names."""

    def __init__(self, project: Project) -> None:
        self._project, self.memo = project, Memo()
        self._names = MixinNames(project)
        self._taken: set[str] = set()

    @property
    def generic_words(self) -> set[str]:
        """So many of the suite's classes have these in their names that they tell none apart."""
        return self._names.generic_words

    def in_base(self, base: Class, code: Code, staying: Collection[ast.expr] = ()) -> Home | Decline:
        """The expressions in `staying` are left behind, and need nothing in the home."""
        if decline := first_decline(helper_holder_concerns(self._project, base)):
            return decline
        if not classes.has_block(base) or base.owner:
            return Decline("no-home", f"{base.name} is nested, or written on one line.")
        try:
            return Home(base.module, imports_for(self._project, code, base.module, base.node.lineno, staying), base)
        except NoHomeError as error:
            return Decline("no-home", f"It cannot move to {base.name}: {error}.")

    def in_mixin(
        self, users: Sequence[Class], code: Code, staying: Collection[ast.expr] = (), name: str = ""
    ) -> Home | Decline:
        """Without a `name`, the mixin gets the best one that is free."""
        problem = Decline("no-home", "The classes have no module in common that all can import.")
        for module, beside in self._places(tuple(users)):
            line = _END_OF_FILE
            if beside:
                line = beside.node.lineno if beside in users else syntax.last_line(beside.node)
            try:
                imports = imports_for(self._project, code, module, line, staying, [cls.module for cls in users])
                paths = {cls: import_from(self._project, cls.module, module) for cls in users}
            except NoHomeError as error:
                problem = Decline("no-home", f"It cannot move to {module.path}: {error}.")
                continue
            modules = {module, *(cls.module for cls in users)}
            if name and (fault := self.fault_of(name, modules)):
                return Decline("no-good-name", fault)
            methods, are_helpers = [function for function, _ in code], not any(is_whole for _, is_whole in code)
            options = [(name, False)] if name else self._names.candidates(users, methods, are_helpers=are_helpers)
            for mixin, is_guess in options:
                if name or not (self.fault_of(mixin, modules) or mixin in self._taken or mixin in self._class_names):
                    needed = {cls: NewImport(path, mixin) if path else None for cls, path in paths.items()}
                    return Home(module, imports, mixin=mixin, beside=beside, users=needed, is_name_a_guess=is_guess)
            return Decline("no-good-name", "Every name that would describe a mixin for it is taken.")
        return problem

    def reserve(self, *names: str) -> None:
        self._taken.update(names)

    def is_reserved(self, name: str) -> bool:
        return name in self._taken

    def fault_of(self, name: str, modules: Collection[Module]) -> str | None:
        """The result says why a mixin that these modules use cannot have the name."""
        project = self._project
        if not syntax.is_name(name):
            return f"{name!r} is not a valid name."
        if project.suite.is_test_class_name(name):
            return f"pytest would collect a class named {name}, and run the tests on it too."
        decline = first_decline(concern for module in modules for concern in new_name_concerns(project, module, name))
        return decline.message if decline else None

    @remembered
    def _places(self, users: tuple[Class, ...]) -> list[tuple[Module, Class | None]]:
        project = self._project
        if len({cls.module for cls in users}) == 1:
            return [(users[0].module, _first_in(users[0].module, users))]
        folder = posixpath.commonpath([posixpath.dirname(cls.module.path) for cls in users])
        bases = [
            base
            for base in shared_bases(project, users)[:1]
            if project.workspace.may_rewrite(base.module.path) and not base.owner
        ]
        # What only one folder's classes share is looked for in that folder, and not beside a distant base.
        is_distant = bool(bases) and folder.startswith(posixpath.dirname(bases[0].module.path) + "/")
        places = [
            *((base.module, base) for base in bases),
            *((module, _first_in(module, users)) for module in self._support_module(users, folder)),
        ]
        return places[::-1] if is_distant else places

    def _support_module(self, users: Sequence[Class], folder: str) -> Iterator[Module]:
        project = self._project
        is_test_folder = any(
            posixpath.dirname(cls.module.path) == folder for cls in users
        ) or project.files.test_folders_of(posixpath.join(folder, "x"))
        for stem in ("mixins", f"{posixpath.basename(folder) or 'shared'}_mixins") if is_test_folder else ():
            if module := support_module(project, folder, stem):
                yield module
                return

    @cached_property
    def _class_names(self) -> set[str]:
        return {cls.name for module in self._project.files.modules for cls in module.classes}
