"""A real Dagster web server and daemon, for the length of a test."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := condition():
            return found
        time.sleep(0.5)
    raise TimeoutError(f"waited {seconds} s")


def graphql(url, text):
    request = urllib.request.Request(
        f"{url}/graphql", json.dumps({"query": text}).encode(), {"Content-Type": "application/json"}
    )
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)["data"]
    except OSError:
        return None


def run_statuses(url):
    return [
        run["status"]
        for run in graphql(url, "{runsOrError {... on Runs {results {status}}}}")["runsOrError"]["results"]
    ]


@contextmanager
def dagster_ui(command, cwd, env=None):
    """Yields the address once the assets are loaded. The server must stop when it is told to."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    process = subprocess.Popen(
        [*command, "--port", str(port)],
        cwd=cwd,
        env=os.environ | (env or {}),
        start_new_session=True,
        # Dagster's own command stops on SIGTERM only if it did not inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_for(
            lambda: process.poll() is not None or (graphql(url, "{assetNodes {id}}") or {}).get("assetNodes")
        )
        assert process.poll() is None
        yield url
        process.terminate()
        process.wait(90)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
