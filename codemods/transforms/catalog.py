"""The transforms, in the order in which they run. Their code is imported only when one runs."""

from dataclasses import dataclass

from codemods.model import Effect


@dataclass(frozen=True)
class Transform:
    name: str
    title: str  # of its commit and pull request
    summary: str
    why: str
    why_safe: str  # what holds of each of its safe changes
    examples: tuple[str, ...]  # folders under fixtures/<name>/
    effect: Effect = Effect.SAME
    is_by_module: bool = False  # its `find` takes the modules to look in, so that jobs can share them out

    @property
    def module(self) -> str:
        """Holds `find(project)`, and `REASONS`: each decline code with its meaning."""
        return f"codemods.transforms.{self.name.replace('-', '_')}"


TRANSFORMS = (
    Transform(
        "explicit-skips",
        "Report tests that do nothing as skipped",
        "Tests that silently do nothing say that they were skipped, and why.",
        "A test that returns early, or whose body is only `pass`, is reported as passed although it checked "
        "nothing. A skip with a reason shows what the suite does not cover.",
        "The test has checked nothing when it is skipped, and no caller goes on after it.",
        ("the-comment-becomes-the-reason", "condition-fixed-at-import", "guard-after-set-up"),
        Effect.SKIPS,
        is_by_module=True,
    ),
    Transform(
        "hypothesis-assume",
        "Use assume() in place of skips in Hypothesis tests",
        "A skip inside @given drops one example, not the whole test.",
        "A skip inside `@given` ends the whole test at the first example that meets it, and hides every bug "
        "beyond it. `assume` drops that one example. The test may then fail, because it finally runs.",
        "The condition reads a drawn value, and enough examples remain.",
        ("device-and-drawn-value", "environment-half-stays-a-skip"),
        Effect.STRICTER,
        is_by_module=True,
    ),
    Transform(
        "merge-classes",
        "Share the methods that test classes repeat",
        "Methods that several test classes repeat are written once.",
        "A copied test is fixed in one class and rots in the others. The copies move to a shared base or a mixin, "
        "and every test still runs for every class that ran it.",
        "Every class runs the same tests, and finds the same methods, as before.",
        ("redundant-override", "twin-classes"),
    ),
    Transform(
        "share-tolerances",
        "Make test tolerances parameters and attributes",
        "A test that was copied to loosen a tolerance is written once, with a parameter.",
        "Numeric suites copy a whole test to change one number, and scatter the same number over a class. "
        "Every comparison keeps the tolerance that it has.",
        "Every comparison keeps its effective tolerance.",
        ("super-call", "class-attribute"),
    ),
    Transform(
        "parametrize",
        "Fold copies of tests into parametrized tests",
        "Copies of a test that differ only in values become one test with a table.",
        "Numbered copies hide what varies, and a fix reaches only some of them. A table shows it, and each old "
        "test keeps a case of its own under a new id.",
        "Each old test is one row, with the same values, and runs in the same order.",
        ("names-become-ids", "helper-is-inlined"),
        is_by_module=True,
    ),
)
