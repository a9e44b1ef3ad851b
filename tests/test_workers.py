"""Work that several processes share gives what one process gives."""

import multiprocessing
import os
import signal
import sys
import time
from dataclasses import replace
from functools import partial

import pytest

from codemods.model import CodemodsError, no_progress
from codemods.plan.opening import open_project, skeletons_for
from codemods.plan.planner import Request, make_plan, planning_each, select_transforms, take_all
from codemods.plan.workers import Tasks
from codemods.workspace.snapshot import Workspace
from tests.support import FIXTURES, write
from tests.test_scheduler import replacing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These tasks need a fork.")


def test_a_worker_that_is_killed_costs_no_result():
    def task(number, parent):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    with Tasks([partial(task, number, os.getpid()) for number in range(3)], 2) as tasks:
        assert [tasks.result(number, helps=False) for number in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("workers", [0, 1])
def test_an_error_is_raised_only_for_its_own_task(workers):
    with Tasks([partial(int, "one"), partial(int, "2")], workers) as tasks:
        assert tasks.result(1) == 2
        with pytest.raises(ValueError, match="one"):
            tasks.result(0)


def test_unfinished_work_is_not_waited_for():
    with Tasks([partial(abs, -1), partial(time.sleep, 1000)], 1) as tasks:
        assert tasks.result(0, helps=False) == 1
    assert multiprocessing.active_children() == []


def outcome(root, request, choose=take_all):
    plan = make_plan(open_project(Workspace([root])), request, choose)
    return plan.report, plan.edits


@pytest.mark.parametrize("unsafe", [False, True])
def test_the_demo_has_one_plan_for_any_number_of_jobs(unsafe):
    request = Request(select_transforms(Workspace([FIXTURES / "demo"]), []), unsafe)
    assert outcome(FIXTURES / "demo", request) == outcome(FIXTURES / "demo", replace(request, jobs=3))


def test_workers_supply_the_skeletons_for_a_run_on_few_files(root):
    texts = {f"test_{number}.py": f"def test():\n    a = {number}\n    assert a\n" for number in range(20)}
    write(root, {**texts, "test_broken.py": "def (\n", "pyproject.toml": ""})
    suppliers = (skeletons_for(Request((), jobs=jobs), no_progress, None) for jobs in (1, 3))
    alone, shared = (open_project(Workspace([root / "test_0.py"]), skeletons=item) for item in suppliers)
    assert (alone.skeletons.known, shared.skeletons.known.keys()) == ({}, texts.keys())
    assert shared.files.problems == alone.files.problems != {}
    assert multiprocessing.active_children() == []


def test_a_wrong_guess_is_taken_back_before_a_chooser_sees_its_results(root):
    write(root, {"test_m.py": "def test_a():\n    assert f(1)\n"})
    rules = replacing("late", 2, 3), replacing("early", 1, 2), replacing("last", 3, 4), replacing("rival", 2, 5)
    asked = {1: [], 2: []}

    def choose(jobs, stage, offered):
        asked[jobs].append(stage.transform.name)
        return offered

    for chosen in rules, rules[:3], rules[2::-1]:
        alone = outcome(root, Request(chosen), partial(choose, 1))
        assert outcome(root, Request(chosen, jobs=2), partial(choose, 2)) == alone
        assert outcome(root, Request(chosen, jobs=2)) == alone
    assert asked[1] == asked[2]
    assert multiprocessing.active_children() == []


def test_rules_that_undo_each_other_are_stopped_on_any_number_of_jobs(root):
    write(root, {"test_m.py": "def test_a():\n    assert f(1)\n"})
    with pytest.raises(CodemodsError, match="without end"):
        outcome(root, Request((replacing("up", 1, 2), replacing("down", 2, 1)), jobs=2))


def test_plans_that_are_made_side_by_side_are_those_made_alone():
    workspace = Workspace([FIXTURES / "demo"])
    requests = [Request((transform,), jobs=2) for transform in select_transforms(workspace, [])]
    with planning_each(open_project(workspace), requests) as plan_for:
        for request in requests:
            assert plan_for(request) == outcome(FIXTURES / "demo", replace(request, jobs=1))
