"""Random sequences of run, edit, again, interrupt, cap and gate, judged by what the servers saw."""

import json
import os
import random
import signal
from dataclasses import replace

import pytest

from tests.loopback import Loopback
from tests.pipeline.spending.project import reply_to

SEEDS = range(int(os.environ.get("SEQUENCES", "3")))
STEPS = 14
CALL_USD = 0.25
GRADED = """
SELECT run_id, list((case_id, repeat, call_id, scores.passed) ORDER BY case_id, repeat), any_value(complete)
FROM scores JOIN runs USING (run_id) GROUP BY run_id
"""


class World:
    """A project whose model `m` is sound only as the id "good" on the first of two servers."""

    def __init__(self, project, servers, draw):
        self.project, self.servers, self.draw = project, servers, draw
        self.choices = {"model": 0, "server": 0, "prompt": 0, "data": 0}
        self.calls_since_change = 0
        self.settled, self.finished = set(), {}
        self.history = []
        for place, server in enumerate(servers):
            server.respond = lambda call, place=place: self.respond(place, call)
        self.write_files()
        self.run(gate="--min-rate 0.5")
        [self.first_run] = self.finished

    @property
    def broken(self):
        return bool(self.choices["model"] or self.choices["server"])

    def write_files(self):
        model, server, prompt, data = self.choices.values()
        self.project.configure(m=(CALL_USD, ["good", "bad"][model], self.servers[server]))
        self.project.write_suite("a", ["Repeat n.", "Say n again."][prompt], first=100 * data)

    def respond(self, place, call):
        request = place, json.dumps(call.body)
        self.sent.append(request)
        reply = reply_to(call, wrong=place > 0 or call.body["model"] == "bad")
        if len(self.sent) == self.stop_at:
            self.project.stop(self.stop_with)
            if not self.batch:
                return replace(reply, delay_s=600)
        self.answered.append(request)
        return reply

    def step(self):
        draw = self.draw
        gate = draw.choice(["--min-rate 0.5", f"--baseline {self.first_run} --across-prompts"])
        match draw.choices(["edit", "run", "compare"], [3, 6, 1])[0]:
            case "edit":
                self.edit(draw.choice(list(self.choices)))
            case "compare":
                self.compare(gate)
            case "run":
                self.run(
                    gate=draw.choice(["", gate, gate]),
                    again=draw.random() < 0.3,
                    batch=draw.random() < 0.25,
                    cap=draw.choice([None, draw.randint(1, 9)]),
                    stop_at=draw.choice([None, draw.randint(1, 5)]),
                )

    def edit(self, what):
        self.history.append(f"edit the {what}")
        self.choices[what] ^= 1
        self.calls_since_change = 0
        self.write_files()

    def run(self, gate, again=False, batch=False, cap=None, stop_at=None):
        self.sent, self.answered, self.batch, self.stop_at = [], [], batch, stop_at
        self.stop_with = self.draw.choice([signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
        limit = (
            "--yes"
            if cap is None
            else self.draw.choice([f"--max-calls {cap}", f"--max-cost {cap * CALL_USD}"])
        )
        # One call at a time, the replies before an interrupt are sure to have arrived.
        options = (
            f"{limit} {gate} --concurrency {1 if stop_at else 4}" + " --again" * again + " --batch" * batch
        )
        self.history.append(f"run {options}" + f", {self.stop_with.name} at call {stop_at}" * bool(stop_at))
        code = self.project.command(f"run --suite a --model m {options}")
        self.last_run_broken = self.broken
        if again:
            self.calls_since_change, self.settled = 0, set()

        if cap is not None:
            self.require(len(self.sent) <= max(0, cap - self.calls_since_change), "the cap was passed")
        self.require(len(set(self.sent) - self.settled) == len(self.sent), "a request was paid for twice")
        self.require(not (gate and self.broken and code == 0), "a broken model passed")
        if cap is None and len(self.sent) < (stop_at or 99):
            self.require(code == (1 if gate and self.broken else 0), f"a free run ended with {code}")
        self.calls_since_change += len(self.sent)
        self.settled |= set(self.answered)
        self.check_finished_runs()

    def compare(self, gate):
        self.history.append(f"compare m {gate}")
        code = self.project.command(f"compare m {gate}")
        self.require(not (self.last_run_broken and code == 0), "a broken model passed")

    def check_finished_runs(self):
        now = {run_id: replies for run_id, replies, complete in self.project.sql(GRADED) if complete}
        self.require(self.finished.items() <= now.items(), "a finished run's replies changed")
        self.finished = now

    def require(self, holds, fault):
        assert holds, "\n".join([fault, *self.history, self.project.printed])


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_caps_hold_nothing_is_paid_twice_runs_stay_and_no_broken_model_passes(project, server, seed):
    with Loopback() as elsewhere:
        world = World(project, [server, elsewhere], random.Random(seed))
        for _ in range(STEPS):
            world.step()
        # Chance seldom resumes a capped run under a cap, which is where earlier spending must count.
        world.run(gate="", again=True, cap=3)
        world.run(gate="", cap=5)
        world.run(gate="--min-rate 0.5")
