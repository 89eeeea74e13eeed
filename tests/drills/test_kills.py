"""SIGKILL, at points all over the work of observing, judging, quarantining and promoting."""

import time
from collections import Counter
from random import Random

from tests.drills import story
from tests.drills.processes import Process
from tests.drills.size import LONG, MARKS, on_stores, times

pytestmark = MARKS
_KILLS = {"sqlite": 130, "postgresql": 70}
_RISKIEST = ["judge/commit", "promote/quarantine", "promote/store"]


@on_stores(quick="sqlite")
def test_a_killed_evaluator_spoils_nothing_and_the_next_run_finishes(drill, store, capsys):
    kind = drill.site.store.partition(":")[0]
    random, landed, kills = Random(kind), Counter(), times(len(_RISKIEST), _KILLS[kind])
    points = drill.points(random, None if LONG else _RISKIEST)
    for _ in range(2 * kills):  # a kill that comes after the end is not counted
        drill.reset()
        point, share = next(points), random.random()
        with Process(story.job, stop_at=point) as process:
            if not process.stopped():
                continue
            if not point[0].endswith("/commit"):  # which is an instant: all is written, and nothing committed
                process.resume()
                time.sleep(share * drill.seconds[point])
            if (phase := process.kill()) is None:
                continue
        print(f"killed in {phase}, {share:.0%} into {point}")
        drill.assert_sound()
        drill.assert_the_next_run_finishes()
        landed[phase] += 1
        if landed.total() == kills:
            break
    assert landed.total() == kills
    if LONG:
        with capsys.disabled():
            print(f"\n{kills} kills on {kind}:", ", ".join(f"{phase} {n}" for phase, n in sorted(landed.items())))
        assert {"judge/scan", "judge/cache", "judge/store", "promote/quarantine", "promote/store"} <= landed.keys()
