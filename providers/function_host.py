"""The script in which a team's function runs. Calls come in as lines of JSON, and answers go out as such.

Its arguments are the module, the function, the most bytes in an answer, and the folders to import from.
"""

import asyncio
import atexit
import importlib
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce
from typing import Any

from pydantic_core import to_json


class Host:
    def __init__(self, max_bytes: int, root: str) -> None:
        self._max_bytes = max_bytes
        self._root = root
        # The function gets no input, and what it prints goes to standard error.
        self._calls, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        # The caller bounds the calls in flight, but a thread that has timed out cannot be taken back.
        self._threads = ThreadPoolExecutor(max_workers=4096)
        self._running: dict[int, Future[None]] = {}
        self._loop = asyncio.new_event_loop()

    def serve(self, module: str, name: str) -> None:
        asyncio.set_event_loop(self._loop)
        threading.Thread(target=self._take_calls, daemon=True).start()
        try:
            self._function: Callable[[Any], Any] = reduce(
                getattr, name.split("."), importlib.import_module(module)
            )  # type: ignore[assignment]
            if not callable(self._function):
                raise TypeError(f"{name} is not a function")
        except BaseException as error:
            self._say(id=0, error=self._describe(error))
            return
        self._say(id=0, reply="")
        self._loop.run_forever()

    def _take_calls(self) -> None:
        """A line with no request cancels that call."""
        for line in self._calls:
            if not line.endswith(b"\n"):
                break
            call = json.loads(line)
            self._running = {id_: future for id_, future in self._running.items() if not future.done()}
            if "request" in call:
                work = self._answer(call["id"], call["request"]["input"])
                self._running[call["id"]] = asyncio.run_coroutine_threadsafe(work, self._loop)
            elif call["id"] in self._running:
                self._running[call["id"]].cancel()
        # The usual exit would wait for calls that nobody is listening for, and that may be spending money.
        atexit._run_exitfuncs()
        os._exit(0)

    async def _answer(self, call: int, value: Any) -> None:
        try:
            if inspect.iscoroutinefunction(self._function):
                result = self._function(value)
            else:
                result = await self._loop.run_in_executor(self._threads, self._call_plain, value)
            if inspect.isawaitable(result):
                result = await result
            if result is None:
                raise TypeError("the function returned None, and not text or an object")
            self._say(id=call, reply=result if isinstance(result, str) else to_json(result).decode())
        except BaseException as error:
            self._say(id=call, error=self._describe(error))

    def _call_plain(self, value: Any) -> Any:
        try:
            return self._function(value)
        except StopIteration as error:
            # A future cannot carry this one, and the call would hang.
            raise RuntimeError("StopIteration").with_traceback(error.__traceback__) from None

    def _describe(self, error: BaseException) -> str:
        """The exception, and the last line of the application's own that it passed through."""
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__]
        own = [each for each in frames if each.filename.startswith(self._root)]
        own = [each for each in own if "site-packages" not in each.filename] or own
        place = f"{own[-1].filename}, line {own[-1].lineno}, in {own[-1].name}: " if own else ""
        return f"{place.removeprefix(self._root + os.sep)}{type(error).__name__}: {error}"

    def _say(self, **said: object) -> None:
        line = json.dumps(said, ensure_ascii=False).encode(errors="replace")
        if len(line) > self._max_bytes:
            return self._say(id=said["id"], error=f"the answer was over {self._max_bytes / 1e6:,.0f} MB")
        self._answers.write(line + b"\n")
        self._answers.flush()
        return None


if __name__ == "__main__":
    _, module_name, function_name, most_bytes, *sys.path = sys.argv
    sys.argv = [module_name]
    Host(int(most_bytes), sys.path[0]).serve(module_name, function_name)
