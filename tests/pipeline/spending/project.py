"""The real command on a small suite. Each command is a process, forked from one that has done the imports."""

import json
import multiprocessing
import os
import signal
import sys

from tests.loopback import Reply
from tests.running import query

CASES = 8
OUTPUT_TOKENS = 100
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(
            "explain_eval.pipeline.execution",
            "explain_eval.pipeline.main_job",
            "explain_eval.providers.calls",
        ),
        *(
            "explain_eval.pipeline.summary",
            "explain_eval.report.build",
            "dagster._core.storage.sqlite_storage",
        ),
        *("scipy.stats", "pandas", __name__),
    ]
)


def _command(arguments, folder, environment):
    from explain_eval.pipeline.cli import main

    os.chdir(folder)
    os.environ.update(environment)
    output = os.open("output.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    # A test run in the background of a shell would pass on signals that it ignores.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    sys.argv = ["explain-eval", *arguments]
    main()


def reply_to(call, wrong=False):
    n = json.loads(call.user)["n"]
    return Reply(json.dumps({"n": n + wrong}), input_tokens=50, output_tokens=OUTPUT_TOKENS)


class Project:
    """Two suites, `a` and `b`, whose replies must repeat a number."""

    def __init__(self, folder, server):
        self.folder, self.home, self.server = folder, folder / "results", server
        self.process = None
        for suite in "ab":
            (folder / suite).mkdir()
            (folder / suite / "schema.json").write_text(json.dumps(SCHEMA))
            self.write_suite(suite)
        self.configure()

    def write_suite(self, suite, prompt="Repeat n.", first=0):
        (self.folder / suite / "prompt.md").write_text(f"{prompt} Suite {suite}.")
        rows = [{"id": f"case-{n}", "n": n or first} for n in range(CASES)]
        (self.folder / suite / "snapshots.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def configure(self, **models):
        """Each model is given as what a call to it costs, its id and its server."""
        lines = [f"request.max_tokens = {OUTPUT_TOKENS}", "limits.max_retry_wait_s = 0.001"]
        lines += [f'suites.{suite} = {{ equal = {{ n = "n" }} }}' for suite in "ab"]
        for name, (usd, model_id, server) in models.items():
            lines += [
                f'[models.{name}]\nprovider = "openai"\nmodel = "{model_id}"\nbase_url = "{server.url}/v1"',
                f"price.output_per_mtok = {usd * 1e6 / OUTPUT_TOKENS}",
                "price.input_per_mtok = 0\nprice.batch_factor = 1",
            ]
        (self.folder / "explain-eval.toml").write_text("\n".join(lines))

    def start(self, command):
        self.process = _FORKS.Process(target=_command, args=(command.split(), self.folder, self.server.env()))
        self.process.start()
        return self.process

    def command(self, command):
        """Gives the exit code, and keeps what was printed."""
        self.start(command).join(300)
        self.printed = (self.folder / "output.txt").read_text()
        assert "Traceback" not in self.printed, self.printed
        return self.process.exitcode

    def stop(self, signal_number):
        os.kill(self.process.pid, signal_number)

    def sql(self, sql):
        return query(self.home, sql)
