"""Random class hierarchies are merged, and every class then runs the same tests with the same effects."""

import os
import random
import unittest

import pytest

from tests.support import invoke, observe, read, write

SEEDS = range(int(os.environ.get("CODEMODS_TEST_SEEDS", "12")))
NAMES = ["setUp", "build", "test_read", "test_write", "test_close"]


def method(rng, name):
    """Few variants, so that copies are common. Each leaves a trace of its class and what it saw."""
    lines = [f"hit((type(self).__name__, self._testMethodName, {name!r}, {rng.choice('112')}, self.size, LIMIT))"]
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


def test_the_hierarchies_give_every_rule_work(tmp_path):
    output = ""
    for seed in range(12):
        write(tmp_path / str(seed), hierarchy(seed) | {"pyproject.toml": "[tool.codemods]\nmin-lines = 1\n"})
        output += invoke(tmp_path / str(seed), "check", "-t", "merge-classes", "--format=json").stdout
    assert [kind for kind in ("redundant-override", "shared-helper", "new-mixin") if kind not in output] == []
