"""These are the things that a decorator can do to a test, and what the known ones from outside the root do."""

from enum import Flag, auto


class Behavior(Flag):
    NONE = 0  # It is a plain mark.
    SKIPS = auto()
    ALWAYS_SKIPS = auto()
    EXPECTS_FAILURE = auto()
    USES_FIXTURES = auto()
    PARAMETRIZES = auto()  # It is pytest's mark.
    EXPANDS = auto()  # It replaces the method with several, as parameterized, ddt and absl do.
    PATCHES = auto()
    ADDS_ARGUMENTS = auto()  # It passes a mock to the test.
    WRAPS = auto()  # It calls the test once, and lets its exceptions through.
    GIVEN = auto()
    GENERATES = auto()  # It makes one of Hypothesis's strategies, rules or invariants.
    OPAQUE = auto()  # It may repeat the test, catch a skip or check afterwards.
    FIXED_SIGNATURE = auto()  # It may not pass a new argument on.
    READS_NAME = auto()  # It uses the test's name for more than a message.
    ABSTRACT = auto()  # It makes the method abstract.
    UNKNOWN = auto()  # It could not be resolved, or is a mark that some plugin may act on.


UNREADABLE = Behavior.OPAQUE | Behavior.FIXED_SIGNATURE

KNOWN_DECORATORS = {
    name: behavior
    for behavior, names in {
        Behavior.NONE: "builtins.staticmethod builtins.classmethod typing.override typing.final "
        "typing.no_type_check typing_extensions.override hypothesis.settings hypothesis.example "
        "hypothesis.seed hypothesis.reproduce_failure django.test.tag",
        Behavior.SKIPS: "unittest.skipIf unittest.skipUnless pytest.mark.skipif "
        "absl.testing.absltest.skipIf absl.testing.absltest.skipUnless "
        "django.test.skipIfDBFeature django.test.skipUnlessDBFeature",
        Behavior.SKIPS | Behavior.ALWAYS_SKIPS: "unittest.skip pytest.mark.skip absl.testing.absltest.skip",
        Behavior.EXPECTS_FAILURE: "unittest.expectedFailure pytest.mark.xfail absl.testing.absltest.expectedFailure",
        Behavior.USES_FIXTURES: "pytest.mark.usefixtures",
        Behavior.PARAMETRIZES: "pytest.mark.parametrize",
        Behavior.EXPANDS: "parameterized.parameterized.expand parameterized.parameterized_class ddt.ddt ddt.data "
        "ddt.idata ddt.file_data ddt.named_data ddt.unpack absl.testing.parameterized.parameters "
        "absl.testing.parameterized.named_parameters absl.testing.parameterized.product",
        Behavior.PATCHES: "unittest.mock.patch unittest.mock.patch.object unittest.mock.patch.dict "
        "unittest.mock.patch.multiple django.test.override_settings django.test.modify_settings "
        "django.test.utils.override_settings freezegun.freeze_time time_machine.travel "
        "absl.testing.flagsaver.flagsaver",
        Behavior.WRAPS: "torch.no_grad torch.enable_grad torch.inference_mode torch.autocast",
        Behavior.GIVEN: "hypothesis.given",
        Behavior.GENERATES: "hypothesis.strategies.composite hypothesis.stateful.rule hypothesis.stateful.invariant "
        "hypothesis.stateful.initialize hypothesis.stateful.precondition",
        Behavior.OPAQUE: "contextlib.contextmanager contextlib.asynccontextmanager",
        UNREADABLE: "builtins.property functools.wraps functools.cache functools.lru_cache pytest.fixture",
        UNREADABLE | Behavior.ABSTRACT: "abc.abstractmethod abc.abstractproperty abc.abstractclassmethod "
        "abc.abstractstaticmethod",
    }.items()
    for name in names.split()
}
