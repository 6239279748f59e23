"""Writing a file so that a crash or a reader never meets half of it."""

import fcntl
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path. Once the block ends well, it is flushed to disk and takes `path`'s place."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with _opened(path.parent) as folder:
        # The lock dies with this process, which is how its scratch file is known to be abandoned.
        fcntl.flock(folder, fcntl.LOCK_SH)
        try:
            yield scratch
            with _opened(scratch) as file:
                os.fsync(file)
            scratch.replace(path)
            os.fsync(folder)
        finally:
            scratch.unlink(missing_ok=True)


def remove_abandoned_scratch(folder: Path) -> None:
    """Remove what killed writers left in a folder, unless someone is writing there now."""
    with suppress(OSError), _opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for path in folder.glob(f".{'[0-9a-f]' * 32}.tmp*"):
            path.unlink()


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
