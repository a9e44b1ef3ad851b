"""Where shared methods go: into a base, or into a new mixin."""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from codemods.clones.naming import camel_case, common_words
from codemods.edits import classes, excerpts
from codemods.edits.draft import Draft
from codemods.edits.spelling import NewImport
from codemods.index import syntax
from codemods.index.definitions import is_test
from codemods.index.files import stem_of
from codemods.index.module import Class, Function, Module
from codemods.index.project import Project
from codemods.model import Decline
from codemods.operations.create_module import licence_heading, support_module
from codemods.operations.method_resolution import shared_bases
from codemods.operations.move_method import class_concerns
from codemods.operations.move_to_module import NoHomeError, import_from, imports_for, move_doubts, move_remarks
from codemods.operations.operation import Doubt

NOISE = frozenset(re.findall(r"\w+", "test tests tester testing case cases base mixin fast slow nightly integration"))
_FILLER = frozenset(re.findall(r"\w+", "with without and or of to in is for from when not no on the a an"))
Code = Sequence[tuple[Function, bool]]


@dataclass(frozen=True)
class Home:
    module: Module
    imports: list[NewImport]
    base: Class | None = None  # takes the methods itself
    mixin: str = ""  # or else, a new class of this name takes them
    beside: Class | None = None
    users: dict[Class, NewImport | None] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.base.name if self.base else self.mixin

    def remarks(self, project: Project, functions: Sequence[Function]) -> Iterator[str]:
        return move_remarks(project, functions, self.module)

    def doubts(self, project: Project, copies: Sequence[Function]) -> Iterator[Doubt]:
        return move_doubts(project, copies, self.module, [cls.module for cls in self.users])

    def receive(self, draft: Draft, methods: Sequence[tuple[Function, str]]) -> None:
        """Each method comes as text, indented as the function beside it is."""
        file = draft.file(self.module)
        file.imports += self.imports
        unit = file.style.indent if self.module.source.text else draft.file(methods[0][0].module).style.indent
        indent = classes.member_indent(self.base) if self.base else unit
        texts = []
        for function, text in methods:
            old = function.module.source.indent(function.node.lineno)
            texts.append(
                excerpts.reindent(
                    text, old, indent, draft.project.workspace.styles.of(function.module.source).indent, unit
                )
            )
        if self.base:
            classes.add_methods(file, self.base, texts)
            return
        text = f"class {self.mixin}:\n" + "\n".join(texts)
        if self.beside in self.users:
            classes.add_class_above(file, self.beside, text)
        else:
            classes.add_class_below(
                file, self.beside, text if self.module.source.text else licence_heading(methods[0][0].module) + text
            )
        for cls, needed in self.users.items():
            user = draft.file(cls.module)
            user.imports += [needed] if needed else []
            classes.add_first_base(user, cls, self.mixin)


def _descriptions(
    project: Project, users: Sequence[Class], methods: list[Function], topic: Sequence[str], generic: set[str]
) -> Iterator[list[str]]:
    """Words for a mixin's name, best first: what its tests do, and for whom."""
    tests = [method.name for method in methods if is_test(project, method)] or [methods[0].name]
    what = [word for word in common_words(tests, NOISE) if len(tests) == 1 or word.lower() not in _FILLER]
    who = common_words([cls.name for cls in users], NOISE)
    who = who if {word.lower() for word in who} - generic else []
    what = list(topic) if topic and who else what
    where = common_words([stem_of(cls.module.path) for cls in users], NOISE)
    where = where or common_words([posixpath.dirname(cls.module.path) for cls in users], NOISE)[-2:]
    where = where if len("".join(where)) > 2 and {word.lower().rstrip("s") for word in where} - generic else []
    if what and (not who or (len(what) > 1 and len(methods) == len(tests))):
        yield what
    yield who + what
    yield where + what
    hooks = "".join(method.text for method in methods if method.name.lower().startswith("setup"))
    yield [word for name in re.findall(r"self\.(\w+) = ", hooks)[:1] for word in common_words([name])]
    if len(users) == 2 and len(tests) > 2:
        first, second = (common_words([cls.name], NOISE) for cls in users)
        yield (
            [*(w for w in first if w not in second), "And", *second]
            if set(first) - set(second) and set(second) - set(first)
            else []
        )
    largest = common_words([max(methods, key=lambda method: (is_test(project, method), method.size)).name], NOISE)
    yield who + largest
    yield where + largest
    yield common_words([users[0].name], NOISE) + largest
    yield ["Shared", *largest]


def _as_spelled(word: str, class_name: str) -> str:
    """`xl` from a file's name is `XL` where the classes write it so."""
    hit = re.search(f"(?=[A-Z])(?i:{re.escape(word)})(?![a-z])", class_name)
    return hit[0] if hit else word


class Homes:
    """One for each stage, since it reserves the new names."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._taken: set[str] = set()
        # A new class is more for a reader to learn than a new method, so it must save about four times as much.
        self.mixin_lines = 4 * project.settings.min_lines - 3

    def in_base(self, base: Class, code: Code, staying: Collection[ast.expr] = ()) -> Home | Decline:
        project = self._project
        for concern in class_concerns(project, base):
            if isinstance(concern, Decline):
                return concern
        if not classes.has_block(base) or base.owner:
            return Decline("no-home", f"{base.name} is nested, or written on one line.")
        try:
            return Home(base.module, imports_for(project, code, base.module, base.node.lineno, staying), base)
        except NoHomeError as error:
            return Decline("no-home", f"It cannot move to {base.name}: {error}.")

    def in_mixin(
        self, users: Sequence[Class], code: Code, topic: Sequence[str] = (), staying: Collection[ast.expr] = ()
    ) -> Home | Decline:
        """`topic` has words for what the methods do, where their own names do not say."""
        problem = Decline("no-home", "The classes have no module in common that all can import.")
        for module, beside in self._places(users):
            line = (
                syntax.last_line(beside.node)
                if beside and beside not in users
                else beside.node.lineno
                if beside
                else 1 << 30
            )
            try:
                imports = imports_for(self._project, code, module, line, staying)
                paths = {cls: import_from(self._project, cls.module, module) for cls in users}
            except NoHomeError as error:
                problem = Decline("no-home", f"It cannot move to {module.path}: {error}.")
                continue
            name = self._mixin_name(users, [function for function, _ in code], module, topic)
            if not name:
                return Decline("no-good-name", "Every name that would describe a mixin for it is taken.")
            return Home(
                module, imports, None, name, beside, {c: NewImport(p, name) if p else None for c, p in paths.items()}
            )
        return problem

    def reserve(self, *names: str) -> None:
        self._taken.update(names)

    def is_reserved(self, name: str) -> bool:
        return name in self._taken

    def _places(self, users: Sequence[Class]) -> Iterator[tuple[Module, Class | None]]:
        project = self._project
        if len({cls.module for cls in users}) == 1:
            yield users[0].module, min(users, key=lambda cls: cls.node.lineno)
            return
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
            *((module, None) for module in self._support_module(users, folder)),
        ]
        yield from reversed(places) if is_distant else places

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
    def _suffix(self) -> str:
        names = (cls.name for module in self._project.suite.test_code for cls in module.classes)
        habits = Counter(hit[0] for name in names if (hit := re.search(r"(Tester|Tests?)?Mixin$|Checks$", name)))
        return habits.most_common(1)[0][0] if habits else "Mixin"

    def _mixin_name(
        self, users: Sequence[Class], methods: list[Function], home: Module, topic: Sequence[str]
    ) -> str | None:
        modules = {home, *(cls.module for cls in users)}
        for words in _descriptions(self._project, users, methods, topic, self.generic_words):
            stem = camel_case(_as_spelled(word, users[0].name) for word in dict.fromkeys(map(str.lower, words)))
            name = stem + self._suffix
            is_taken = name in self._taken or name in self._class_names or any(name in m.words for m in modules)
            if (
                len(stem) > 2
                and name.isidentifier()
                and not is_taken
                and not self._project.suite.is_test_class_name(name)
            ):
                return name
        return None

    @cached_property
    def generic_words(self) -> set[str]:
        """So many of the suite's classes have these in their names that they tell none apart."""
        counts = Counter(word.lower() for name in self._class_names for word in common_words([name]))
        return {word for word, count in counts.items() if count >= 20}

    @cached_property
    def _class_names(self) -> set[str]:
        return {cls.name for module in self._project.files.modules for cls in module.classes}
