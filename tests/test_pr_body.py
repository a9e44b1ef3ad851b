"""The text of a pull request tells its reviewer what it holds."""

from codemods.api import rule
from codemods.forge.batches import Batch
from codemods.forge.body import write_body
from codemods.forge.markers import Marker
from codemods.model import Change, Safety
from codemods.workspace.snapshot import FileEdit


def body_of(count, **options):
    @rule("mine", kinds={"guard": "A guard becomes a skip.", "empty": "An empty test is skipped."}, **options)
    def mine(file):
        """Tests say that they were skipped."""

    changes = [
        Change(str(n), "mine", "guard", Safety.SAFE, "Skip", None, "a.py", n, ("a.py",), summary="Ask @ada | first")
        for n in range(count)
    ]
    return write_body(Batch(mine, changes, [FileEdit("a.py", b"a\n", b"b\n")]), [], Marker("mine", "0", "0"), 65_536)


def test_it_describes_only_the_kinds_that_it_holds():
    body = body_of(2)
    assert "A guard becomes a skip. (2 changes)" in body and "empty test" not in body


def test_it_shows_each_summary_as_text():
    assert body_of(2).count("| Skip | Ask `@ada` `\N{BROKEN BAR}` first |") == 2


def test_only_a_long_list_is_folded():
    assert "<details>" not in body_of(10)
    assert "<summary>11 changes</summary>\n\n| file |" in body_of(11)


def test_it_calls_changes_safe_only_where_that_was_shown():
    assert "has not shown" in body_of(1) and "1 safe" not in body_of(1)
    assert "1 safe, 0 unsafe" in body_of(1, safe_because="Nothing is checked before it.")
