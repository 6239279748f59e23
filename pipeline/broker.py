"""How launchers and workers reach Redis. A worker holds this for life, so it imports no step's code."""

import hashlib
import os
import warnings
from pathlib import Path
from typing import Any

from celery import Celery
from celery.exceptions import DuplicateTaskNameWarning
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app

# A worker renews its lease on a step every few seconds. Once a lease runs out, another worker takes the step.
LEASE_S = 12
RENEW_S = 2
_TEN_YEARS_S = 10 * 365 * 86_400

# Dagster declares the same task again for each step that it submits.
warnings.filterwarnings("ignore", "Task name 'execute_plan'", DuplicateTaskNameWarning)


def key_prefix(home: Path) -> str:
    """Homes can share a Redis, and a worker never takes the steps of another home."""
    return f"explain-eval-{hashlib.sha256(bytes(home.resolve())).hexdigest()[:12]}:"


def celery_options(home: Path) -> dict[str, Any]:
    """Celery's settings, but for the address. Both ends must agree on them."""
    # Leases hand on a dead worker's steps, so Celery's own timeout must never hand on a slow one's.
    transport = {"global_keyprefix": key_prefix(home), "visibility_timeout": _TEN_YEARS_S, "max_retries": 3}
    return {"broker_transport_options": transport}


def celery_app(home: Path, broker_url_env: str) -> Celery:
    url = os.environ[broker_url_env]
    app: Celery = make_app(CeleryExecutor.for_cli(url, url, config_source=celery_options(home)).app_args())
    return app
