"""Environments for the tools we measure against, so that their requirements never mix with ours.

They are kept between runs, outside the checkout: in EXPLAIN_EVAL_PEERS, or else ~/.cache/explain-eval/peers.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that has `requirements` installed, made on first use."""
    root = os.environ.get("EXPLAIN_EVAL_PEERS") or Path.home() / ".cache" / "explain-eval" / "peers"
    folder = Path(root) / name
    python, receipt = folder / "bin" / "python", folder / "requirements.txt"
    wanted = "\n".join(requirements)
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {' '.join(requirements)} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *requirements], check=True, stdout=sys.stderr
        )
        # Written last, so that an interrupted install is done again.
        receipt.write_text(wanted)
    return python
