"""A table must be easier to read than the copies were. These functions say where it would not be."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from codemods.clones.naming import common_words, snake_case
from codemods.index import syntax
from codemods.index.attribute_name import AttributeName
from codemods.index.callees import helper_called
from codemods.index.module import Function
from codemods.index.project import Project
from codemods.index.tables import Form, forms_imported_by, uses_marks_for_tables
from codemods.model import Decline
from codemods.operations.operation import Concern, Doubt
from codemods.operations.tables.folded import Column, Fold
from codemods.transforms.parametrize.loose_ends import loose_ends
from codemods.transforms.parametrize.titles import Split, split_names

# Past these, a row no longer fits a line or two, and the copies are easier to read.
_MOST_COLUMNS = 5
_LONGEST_CELL = 80
_LONGEST_ROW = 160
_LONG_BODY = 5  # Two copies are worth a table from this many lines.
_WORTH_TWO_ROWS = 3  # A table of two rows must save this many lines.
_MANY_NUMBERS = 3  # With this many columns of numbers, a reader must count to know which is which.
_WIDE, _SAVES_LITTLE = 4, 0.8  # A table of this many columns must be shorter than this share of the copies.
_A_SERIES = 4  # Fewer numbers may be in rising order by chance.
_LONG_LABEL = 4  # An id of more words than this is a sentence.
_LONG_STORY = 3  # A copy with this many lines of its own comments tells a story.
_TOO_FEW = Decline("too-few", "Their names say more than the ids of two rows would.")
_IS_CHECK = re.compile(r"_*(assert|raises$|warns$|fail)")


def column_concerns(
    project: Project, copies: Sequence[Function], columns: list[Column], split: Split
) -> Iterator[Decline]:
    """These need no names, and so are asked first."""
    if not columns:
        yield Decline("too-few", "Only their marks differ.")
    if len(columns) > _MOST_COLUMNS:
        yield Decline("too-wide", f"The table would have {len(columns)} columns.")
    for row in zip(*(column.values for column in columns), strict=True):
        sizes = [len(repr(cell.value) if isinstance(cell, ast.Constant) else ast.unparse(cell)) for cell in row]
        has_text_block = any(_is_text_block(part) for part in syntax.walk(*row))
        if max(sizes) > _LONGEST_CELL or sum(sizes) > _LONGEST_ROW or has_text_block:
            yield Decline("too-wide", "A value is too long for a row of a table.")
    for column in columns:
        yield from _callee_concerns(copies[0], column, split)
    yield from _call_under_test(project, copies[0], columns)


def _is_text_block(node: ast.AST) -> bool:
    return type(node) is ast.Constant and node.lineno != node.end_lineno


def _is_called(test: Function, column: Column) -> bool:
    places = (place for place in column.places if isinstance(place, ast.expr))
    return any(getattr(test.parents.get(place), "func", None) is place for place in places)


def _callee_concerns(test: Function, column: Column, split: Split) -> Iterator[Decline]:
    is_attribute = isinstance(column.values[0], AttributeName)
    if not _is_called(test, column) and not is_attribute:
        return
    names = [
        str(value.value) if isinstance(value, AttributeName) else syntax.last_name(value) for value in column.values
    ]
    if any(map(_IS_CHECK.match, names)):
        yield Decline("different-tests", "They make different checks.")
    pairs = zip(names, split.labels, strict=True)
    are_named_so = all(
        snake_case(label) in snake_case(name) or snake_case(name) in snake_case(label) for name, label in pairs
    )
    if split.is_numbered and len(test.body) == 1:
        yield Decline("different-tests", "Each is one call of another function, and a number is all that names it.")
    if not split.is_shared and not (is_attribute and are_named_so):
        yield Decline("different-tests", "They call different functions, and their names do not show one family.")


def _call_under_test(project: Project, test: Function, columns: list[Column]) -> Iterator[Decline]:
    """One exception in a table stops the whole module, so a call may move there only if it builds an input."""
    computed = [column for column in columns if any(isinstance(part, ast.Call) for part in syntax.walk(*column.values))]
    moved = set(syntax.walk(*(place for column in computed for place in column.places if isinstance(place, ast.expr))))
    calls = [node for node in test.nodes if isinstance(node, ast.Call) and node not in moved] if computed else []
    calls = [call for call in calls if not _only_checks(call)]
    for column in computed:
        given = (part for call in calls for part in syntax.walk(call))
        is_input = any(
            part in column.places or (column.local and syntax.dotted(part) == column.local) for part in given
        )
        callees = (part.func for part in syntax.walk(*column.values) if isinstance(part, ast.Call))
        symbols = (project.names.resolve(test, callee) for callee in callees)
        if not calls or (not is_input and any(isinstance(symbol, Function) for symbol in symbols)):
            yield Decline("import-time", "The call under test would run at import.")


def _only_checks(call: ast.Call) -> bool:
    name = syntax.last_name(call.func)
    is_builtin = isinstance(call.func, ast.Name) and syntax.is_builtin(name)
    return is_builtin or bool(_IS_CHECK.match(name)) or name in ("approx", "allclose", "isclose", "array_equal")


def fold_concerns(project: Project, fold: Fold, split: Split) -> Iterator[Concern]:
    kept = fold.kept
    old, new = _lines_before(fold), _lines_after(project, fold)
    if len(fold.copies) == 2 and not fold.inlined:
        is_long = syntax.last_line(kept.node) - kept.body[0].lineno + 1 >= _LONG_BODY
        if not (is_long and (split.is_shared or split.is_numbered)) or new >= old:
            yield _two_short_tests(project, fold, split)
        elif new > old - _WORTH_TWO_ROWS or not _are_two_of_a_kind(fold, split) or fold.comments.rows[kept]:
            yield Doubt("Only two tests become one; see that the rows say as much as their names did.")
    elif len(fold.copies) == 2 and "default" in split.labels and not split.is_numbered:
        yield Doubt("A test and its variant become one; see that the rows say as much as their names did.")
    elif not fold.inlined and new > old + len(fold.copies):
        yield Decline("too-few", "The table would be longer than they are.")
    elif not fold.inlined and sum(map(_holds_nested_data, fold.columns)) > 1:
        yield Doubt("Each row holds several nested lists; see that the table is easier to read than the tests were.")
    if len(fold.columns) >= _WIDE and not fold.inlined and new > old * _SAVES_LITTLE:
        yield Doubt("The table is wide and saves little; see that it is easier to read than the tests were.")
    if sum(all(map(_is_number, column.values)) for column in fold.columns) >= _MANY_NUMBERS:
        yield Doubt("Each row is a run of bare numbers; see that the table is easier to read than the tests were.")
    stories = [lines for lines in fold.comments.rows.values() if len(lines) >= _LONG_STORY]
    if len(stories) > 1 and not split.is_shared:
        yield Decline("different-tests", "Each tells its own story in its comments.")
    docstrings = [ast.get_docstring(copy.node) or "" for copy in fold.copies]
    if not fold.documented and (all(docstrings) or any("\n" in text for text in docstrings)):
        yield Doubt("The docstrings become comments on the rows; see whether the test needs one of its own.")
    elif fold.inlined and fold.documented is fold.inlined.helper and any(docstrings):
        yield Doubt("The helper's docstring becomes the test's, and those of the tests comments; see that they fit.")
    if any(_is_scrambled(fold, column) for column in fold.columns):
        yield Doubt("The rows keep the order in which unittest ran them; see whether they can be sorted by value.")
    if fold.documented is kept and _names_one_row(docstrings[0], fold):
        yield Doubt("The docstring speaks of one of the rows; see that it fits them all.")
    if any(isinstance(column.values[0], AttributeName) for column in fold.columns):
        yield Doubt("An attribute is now read through `getattr`, where tools no longer find it.")
    elif len(kept.body) == 1 and any(_is_called(kept, column) for column in fold.columns):
        yield Doubt("Each test is one call of another function; see that a table of functions reads better.")
    yield from second_style(kept, fold.form)
    yield from _label_doubts(fold, split)
    yield from loose_ends(project, fold, split)


def is_vague(project: Project, fold: Fold) -> bool:
    """The new name describes other tests beside it just as well, or leaves out what every row is about."""
    scope, members = fold.kept.owner or fold.kept.module, set(fold.copies)
    is_new = all(copy.name != fold.name for copy in fold.copies)
    if is_new and any(test not in members for test in project.suite.functions_named(scope, f"{fold.name}_")):
        return True
    if fold.labels and len(common_words(list(fold.labels.values()))) > 1:
        return True
    words = snake_case(fold.name).split("_")[1:]
    others = (test for test in project.suite.functions_named(scope) if test not in members)
    alike = (test for test in others if words[0] in snake_case(test.name).split("_"))
    return len(words) == 1 and len(list(islice(alike, 2))) > 1


def second_style(test: Function, form: Form) -> Iterator[Doubt]:
    """A file that writes its tables with pytest's mark would gain a library for the same job."""
    is_new = form in (Form.EXPAND, Form.DDT) and form not in forms_imported_by(test.module)
    if is_new and uses_marks_for_tables(test.module):
        yield Doubt("The file has tables of pytest's already; see whether the class should leave TestCase instead.")


def _label_doubts(fold: Fold, split: Split) -> Iterator[Doubt]:
    labels = [] if split.is_numbered else list(fold.labels.values())
    if any(label.isdecimal() for label in labels):
        yield Doubt("Some rows are named by a number, and others by a word; see that the ids say enough.")
    elif labels and all(snake_case(label).count("_") >= _LONG_LABEL for label in labels):
        yield Doubt("Each id is a sentence; see that these are cases of one test, and not different tests.")
    elif "default" in labels and not _takes_defaults(fold, labels.index("default")):
        yield Doubt("One row has no name of its own, and is called `default`; see that this describes it.")


def _takes_defaults(fold: Fold, row: int) -> bool:
    """Its copy is called so by its authors, leaves a keyword out, or switches something off."""
    if "default" in fold.copies[row].name:
        return True
    written = set(fold.copies[row].nodes)
    cells = (column.values[row] for column in fold.columns if not isinstance(column.values[row], AttributeName))
    return any(cell not in written or ast.unparse(cell) in ("None", "False") for cell in cells)


def _names_one_row(text: str, fold: Fold) -> bool:
    """The text has a word, such as `1a`, that is in the names of only some of the copies."""
    words = re.findall(r"[a-z\d]{2,}", text.lower())
    endings = ([copy.name.lower().endswith(word) for copy in fold.copies] for word in words)
    return any(any(found) and not all(found) for found in endings)


def _is_scrambled(fold: Fold, column: Column) -> bool:
    """The authors wrote the cases in rising order, and the table will not."""
    numbers = [ast.literal_eval(cell) for cell in column.values if _is_number(cell)]
    is_rising = len(numbers) == len(fold.copies) >= _A_SERIES and numbers == sorted(set(numbers))
    return is_rising and fold.order != sorted(fold.order)


def _is_number(cell: ast.expr) -> bool:
    return isinstance(cell, ast.Constant) and type(cell.value) in (int, float)


def _holds_nested_data(column: Column) -> bool:
    displays = (value for value in column.values if isinstance(value, ast.List | ast.Tuple))
    return any(isinstance(item, ast.List | ast.Tuple) for value in displays for item in value.elts)


def hopeless_pair(pair: Sequence[Function]) -> Decline | None:
    """Most groups are two tests whose names share nothing. They need no closer look, unless they call a helper."""
    split = split_names([test.name for test in pair])
    is_one_call = len(pair[0].body) == 1 and syntax.call_in(pair[0].body[0])
    return None if split.is_shared or split.is_numbered or is_one_call else _TOO_FEW


def _are_two_of_a_kind(fold: Fold, split: Split) -> bool:
    """One test and its variant, such as `test_upload` and `test_upload_with_stream`, read better by their names."""
    are_short = all(label != "default" and snake_case(label).count("_") < 2 for label in split.labels)
    return are_short and not split.is_numbered and len(fold.columns) <= 3


def _two_short_tests(project: Project, fold: Fold, split: Split) -> Concern:
    call = syntax.call_in(fold.kept.body[0]) if len(fold.kept.body) == 1 else None
    calls_helper = bool(call and helper_called(project, fold.kept, call))
    has_header = bool(fold.kept.node.decorator_list) or len(fold.kept.body) > 1
    if has_header and (split.is_numbered or (split.is_shared and calls_helper)):
        return Doubt("Two short tests become one; see that the table is easier to read.")
    return _TOO_FEW


def _lines_before(fold: Fold) -> int:
    gap = 1 if fold.kept.owner else 2
    return sum(syntax.last_line(copy.node) - copy.node.lineno + 1 + gap for copy in fold.copies) - gap


def _lines_after(project: Project, fold: Fold) -> int:
    """This estimates what the formatter makes of the table. Decorators count on neither side."""
    kept, source = fold.kept, fold.kept.module.source
    lines = syntax.last_line(kept.node) - kept.node.lineno + 1
    lines -= sum(syntax.last_line(item) - item.lineno + 1 for column in fold.columns if (item := column.assignment))
    if not fold.labels and len(fold.columns) == 1:
        return lines + 1
    room = project.workspace.styles.of(source).line_length - len(source.indent(kept.node.lineno).expandtabs(4)) - 8
    for index, copy in enumerate(fold.copies):
        cells = [
            ast.unparse(column.values[index])
            for column in fold.columns
            if not isinstance(column.values[0], AttributeName)
        ]
        width = len(", ".join([*cells, f"id={fold.labels[copy]!r}"] if fold.labels else cells))
        call = len("pytest.param(),") if fold.form is Form.MARK and fold.labels else 0
        lines += 1 if width + call <= room else 3 if width + 4 <= room else len(cells) + 3
        lines += len(fold.comments.rows[copy]) if index else 0
    return lines + {Form.MARK: 5, Form.ABSL: 2, Form.DDT: 2}.get(fold.form, 4)
