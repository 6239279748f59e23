"""A scorer's version: a hash of the code and word lists that decide its verdicts."""

import hashlib
from pathlib import Path

_SCORING = Path(__file__).parent
_SHARED = tuple(
    _SCORING / name for name in ("reading", "claims", "model_reader", "replies.py", "text.py", "verdicts.py")
)
_SOURCE_SUFFIXES = (".py", ".toml", ".txt", ".gz")


def scorer_version(*sources: Path, settings: str = "") -> str:
    """12 hex digits over a suite's own files or folders, its `settings`, and the reader that all share.

    Prompts and schemas in a folder are left out: they belong to the set hash.
    """
    digest = hashlib.sha256(settings.encode())
    for source in (*_SHARED, *sources):
        inside = sorted(path for path in source.rglob("*") if path.suffix in _SOURCE_SUFFIXES)
        for path in inside if source.is_dir() else [source]:
            # A checkout's line endings must not make it a different scorer.
            digest.update(hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()[:12]
