"""Random class hierarchies are merged, and every class then runs the same tests with the same effects."""

import os
import random
import unittest
from collections import Counter

import pytest

from tests.support import findings, invoke, observe, read, write

SEEDS = range(int(os.environ.get("CODEMODS_TEST_SEEDS", "12")))
NAMES = ["setUp", "build", "test_read", "test_write", "test_close"]


def method(rng, name):
    """Few variants, so that copies are common. Each leaves a trace of its class and what it saw."""
    lines = [
        f"hit((type(self).__name__, self._testMethodName, {NAMES.index(name)}, {rng.choice('112')}, self.size, LIMIT))"
    ]
    lines += rng.choice([[], [], [], ["self.build()"] * (name != "build"), [f"super().{name}()"] * (name in NAMES[:2])])
    lines += rng.choice([[], [], ["super().build()"] * (name != "build")])
    lines += ["value = self.size", "value += 1", "value *= 2", "value -= 1", "self.assertLess(value, 6)"] * (
        name == NAMES[2]
    )
    return f"    def {name}(self):\n" + "".join(f"        {line}\n" for line in lines)


def hierarchy(seed):
    rng = random.Random(seed)
    root = (
        "class Root:\n    size = 0\n\n    def setUp(self):\n        pass\n\n    def build(self):\n        hit('root')\n"
    )
    header = "import unittest\n\nfrom probe import hit\n"
    files = {"common.py": f"{header}\nLIMIT = 1\n\n\n{root}"}
    made = {"Root": type("Root", (), {})}
    for path in ["common.py", "test_a.py", "test_b.py"]:
        if path != "common.py":
            limit = rng.choice(["from common import LIMIT", "from common import LIMIT", "LIMIT = 2"])
            files[path] = f"{header}import common\n{limit}\n"
        local, shared = [], [name for name in made if name.startswith(("Root", "Common"))]
        for word in ["Alpha", "Beta", "Gamma", "Delta"][: rng.randint(2, 4)]:
            name = path.removeprefix("test_").removesuffix(".py").title() + word
            bases = rng.sample(shared + local, rng.randint(1, min(3, len(shared + local))))
            case = [unittest.TestCase] * (path != "common.py" and not set(bases) & set(local))
            try:
                made[name] = type(name, (*(made[base] for base in bases), *case), {})
            except TypeError:  # no consistent order
                continue
            spelled = [base if base in local or path == "common.py" else f"common.{base}" for base in bases]
            spelled += ["unittest.TestCase"] * len(case)
            body = [f"    size = {rng.randint(0, 3)}\n"] * rng.randint(0, 1)
            body += [method(rng, member) for member in NAMES if rng.random() < 0.55]
            files[path] += f"\n\nclass {name}({', '.join(spelled)}):\n" + ("\n".join(body) or "    pass\n")
            local.append(name)
    return files


@pytest.mark.parametrize("seed", SEEDS)
def test_every_class_runs_the_same_tests_with_the_same_effects(root, seed):
    write(root, hierarchy(seed) | {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n"})
    before = observe(root, "unittest")
    assert not any("_FailedTest" in test for test in before[0])
    assert "warning" not in invoke(root, "apply", "-t", "merge-classes").stderr
    assert observe(root, "unittest") == before
    merged = read(root)
    invoke(root, "apply", "-t", "merge-classes")
    assert read(root) == merged


# Each is one statement of a copy. `word` and `number` are the member's own, and LIMIT is its module's.
HOLES = {
    "literal": "seen = text.center({number})",
    "name": "seen = {function}(text)",
    "attribute": "seen = text.{word}()",
    "expression": "seen = {expression}",
    "global": "seen = text * LIMIT",
    "none": "seen = text[::-1]",
}
WORDS = ["upper", "lower", "title", "swapcase", "strip"]
FUNCTIONS = ["len", "repr", "sorted", "shout", "shout"]
EXPRESSIONS = ["text + self.kind", "[text, 1]", "shout(text)[:2]", "dict(key=text)", "len(self.kind) + 1"]


def family(seed):
    """Members lack a method or have their own version now and then, and one may have a subclass."""
    rng = random.Random(seed)
    kinds = [list(HOLES)[(seed + step) % len(HOLES)] for step in range(4)]
    names = ["setUp", "test_first", "test_second", "test_{word}_third" if "attribute" in kinds else "test_third"]
    base = rng.choice(["", "common.Base, "])
    files = {"common.py": "class Base:\n    size = 0\n\n\ndef shout(text):\n    return text.upper()\n"}
    for number, word in enumerate(WORDS):
        path = f"test_{'ab'[number % 2 if 'global' in kinds else 0]}.py"
        header = "import unittest\n\nimport common\nfrom common import shout\nfrom probe import hit\n\n"
        files.setdefault(path, f"{header}LIMIT = {number + 1}\n")
        own = {"word": word, "number": number + 9, "function": FUNCTIONS[number], "expression": EXPRESSIONS[number]}
        name = f"{word.title()}TextTest"
        code = (
            f"\n\nclass {name}({base}unittest.TestCase):\n    kind = {word!r}\n    size = {rng.choice('1111111112')}\n"
        )
        for step, (method_name, kind) in enumerate(zip(names, kinds, strict=True)):
            lines = [
                f"text = 'Some Text {step}'",
                HOLES[kind].format(**own),
                f"hit((type(self).__name__, {step}, seen, self.size))",
            ]
            lines += ["self.assertTrue(seen)", "self.assertTrue(text)", *(["hit('odd')"] if rng.random() < 0.1 else [])]
            if rng.random() > 0.07:
                code += f"\n    def {method_name.format(**own)}(self):\n" + "".join(f"        {x}\n" for x in lines)
        if rng.random() < 0.2:
            code += f"\n\nclass Sub{name}({name}):\n    kind = 'sub'\n"
        files[path] += code
    return files | {"pyproject.toml": "[tool.codemods]\nmin-lines = 2\n"}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_member_of_a_family_runs_the_same_tests_with_the_same_effects(root, seed):
    write(root, family(seed))
    outcomes, traces = observe(root, "unittest")
    changes = findings(root, "-t", "merge-classes", "--unsafe")["changes"]
    assert "twin-classes" in [change["kind"] for change in changes]
    assert "warning" not in invoke(root, "apply", "-t", "merge-classes", "--unsafe").stderr
    after, traces_after = observe(root, "unittest")
    assert traces_after == traces
    assert Counter(after.values()) == Counter(outcomes.values())


def test_the_families_have_every_kind_of_hole(tmp_path):
    text = ""
    for seed in range(len(HOLES)):
        write(tmp_path / str(seed), family(seed))
        text += invoke(tmp_path / str(seed), "diff", "-t", "merge-classes", "--unsafe").stdout
    results = ["center(self.", "= staticmethod(shout)", "getattr(text, self.", "(self, text):", "limit = LIMIT"]
    results.append("\n+    size = 1\n")
    assert [result for result in results if result not in text] == []


def test_the_hierarchies_give_every_rule_work(tmp_path):
    output = ""
    for seed in range(12):
        write(tmp_path / str(seed), hierarchy(seed) | {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n"})
        output += invoke(tmp_path / str(seed), "check", "-t", "merge-classes", "--format=json").stdout
    assert [kind for kind in ("redundant-override", "shared-helper", "new-mixin") if kind not in output] == []
