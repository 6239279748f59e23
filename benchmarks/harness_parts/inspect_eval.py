"""`inspect_eval.py TALLY REPEATS CONNECTIONS`: the tally's prompts as an Inspect task, trivially scored."""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import includes
from inspect_ai.solver import generate


def main(tally: str, repeats: str, connections: str) -> None:
    prompts = [body["messages"] for body in json.loads(Path(tally).read_bytes())["bodies"]]
    samples = [
        Sample(
            [ChatMessageSystem(content=system["content"]), ChatMessageUser(content=user["content"])],
            target="the",
        )
        for system, user in prompts
    ]
    (log,) = inspect_ai.eval(
        inspect_ai.Task(samples, solver=generate(), scorer=includes()),
        model="openai/instant",
        model_args={"responses_api": False},
        epochs=int(repeats),
        max_connections=int(connections),
        display="none",
    )
    if log.status != "success":
        sys.exit(f"Inspect AI failed: {log.error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
