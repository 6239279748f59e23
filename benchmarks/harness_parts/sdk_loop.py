"""`sdk_loop.py TALLY REPEATS CONNECTIONS`: send the tally's requests through the SDK, and keep nothing."""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI


async def main(tally: str, repeats: str, connections: str) -> None:
    bodies = iter(json.loads(Path(tally).read_bytes())["bodies"] * int(repeats))

    async def work(client: AsyncOpenAI) -> None:
        for body in bodies:
            await client.chat.completions.create(**body)

    async with AsyncOpenAI(max_retries=0) as client:
        await asyncio.gather(*(work(client) for _ in range(int(connections))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
