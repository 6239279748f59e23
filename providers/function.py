"""A team's own Python function, asked as a model.

It runs in a process of its own. So its code is imported afresh and matches its version, even in a notebook,
and nothing that it prints, blocks or crashes can harm the run.
"""

import asyncio
import itertools
import os
import re
import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import Self

import orjson

from explain_eval.errors import UserError
from explain_eval.providers.attempts import MAX_RESPONSE_BYTES, Answer
from explain_eval.providers.models import Model, application_version
from explain_eval.providers.secrets import Scrubber
from explain_eval.providers.settings import Limits
from explain_eval.source_files import locate, sources

_HOST = Path(__file__).with_name("function_host.py")
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.I)
# The host answers this id once it has imported the function.
_READY = 0
_EXIT_WAIT_S = 2


class Function:
    def __init__(self, model: Model, limits: Limits) -> None:
        self.model = model
        self._timeout_s = limits.timeout_s
        # The application has keys of its own, and its exceptions may quote them.
        self._scrub = Scrubber(value for name, value in os.environ.items() if _SECRET_NAME.search(name))
        self._ids = itertools.count(_READY + 1)
        self._waiting: dict[int, asyncio.Future[Answer]] = {}
        self._starting = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self._start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._input.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _EXIT_WAIT_S)
        with suppress(ProcessLookupError):
            self._process.kill()
        self._listener.cancel()

    async def ask(self, body: bytes) -> Answer:
        async with self._starting:
            if self._listener.done():
                try:
                    await self._start()
                except UserError as error:
                    return Answer("app_error", detail=str(error), remedy="Run again once it is mended.")
        call = next(self._ids)
        self._input.write(b'{"id":%d,"request":%b}\n' % (call, body))
        answer = await self._answer_to(call)
        if answer.outcome == "timeout":
            self._input.write(b'{"id":%d}\n' % call)
        return answer

    async def _start(self) -> None:
        model = self.model
        if application_version(model.name, model.settings, model.folder) != model.version:
            raise UserError(f"The files of {model.name} changed while the command ran. Run it again.")
        target, _, function = model.model_id.rpartition(":")
        root, module = locate(target, model.folder)
        for file in sources(root, module):
            # Python trusts its bytecode after an edit that keeps the file's size and second.
            with suppress(OSError):
                Path(cache_from_source(str(file))).unlink()
        pipe = asyncio.subprocess.PIPE
        self._process = await asyncio.create_subprocess_exec(
            *map(str, (sys.executable, "-P", _HOST, module, function, MAX_RESPONSE_BYTES, root, *sys.path)),
            stdin=pipe,
            stdout=pipe,
            cwd=model.folder,
            limit=2 * MAX_RESPONSE_BYTES,
            # Ctrl-C is for this process. The host ends when its input does.
            start_new_session=True,
        )
        assert self._process.stdin is not None
        self._input = self._process.stdin
        self._listener = asyncio.create_task(self._listen())
        ready = None
        try:
            ready = await self._answer_to(_READY)
        finally:
            if ready is None or ready.outcome != "ok":
                await self.__aexit__()
        if ready.outcome != "ok":
            raise UserError(f"{model.name} could not be loaded ({ready.detail}). Mend it and run again.")

    async def _answer_to(self, call: int) -> Answer:
        self._waiting[call] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(self._timeout_s):
                return self._scrub(await self._waiting[call])
        except TimeoutError:
            return Answer("timeout", detail=f"no answer in {self._timeout_s:g} s")
        finally:
            del self._waiting[call]

    async def _listen(self) -> None:
        assert self._process.stdout is not None
        while (line := await self._process.stdout.readline()).endswith(b"\n"):
            said = orjson.loads(line)
            if "error" in said:
                self._settle(said["id"], Answer("app_error", detail=said["error"], maybe_billed=True))
            else:
                self._settle(said["id"], Answer("ok", said["reply"], answered_by=self.model.version))
        detail = f"its process ended with code {await self._process.wait()}"
        for call in self._waiting:
            self._settle(call, Answer("app_error", detail=detail, maybe_billed=True))

    def _settle(self, call: int, answer: Answer) -> None:
        if (future := self._waiting.get(call)) and not future.done():
            future.set_result(answer)
