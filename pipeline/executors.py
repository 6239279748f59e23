"""Where a run's steps execute, and what must be in place before they can do so on workers.

The addresses may hold passwords. Dagster is given only their variables' names, and no message quotes them.
"""

import os
from importlib.util import find_spec
from pathlib import Path

import dagster as dg

from explain_eval.assets.settings import Workers
from explain_eval.errors import UserError

_TIMEOUT_S = 5


def executor_for(workers: Workers | None, home: Path) -> dg.ExecutorDefinition:
    if workers is None:
        # Most steps take less time than a new process takes to start.
        return dg.in_process_executor
    _require_setup(workers)
    from dagster_celery import celery_executor

    from explain_eval.pipeline.broker import celery_options

    address = {"env": workers.broker_url_env}
    executor: dg.ExecutorDefinition = celery_executor.configured(
        {"broker": address, "backend": address, "config_source": celery_options(home)}, name="celery"
    )
    return executor


def require_services(workers: Workers) -> None:
    """Left to themselves, Celery and Dagster retry for a while and end in a stack trace."""
    _require_setup(workers)
    import redis
    import sqlalchemy

    try:
        with redis.from_url(os.environ[workers.broker_url_env], socket_timeout=_TIMEOUT_S) as client:
            client.ping()
    except (redis.RedisError, ValueError):
        raise _unreachable("Redis", workers.broker_url_env) from None
    try:
        engine = sqlalchemy.create_engine(
            os.environ[workers.database_url_env],
            poolclass=sqlalchemy.NullPool,
            connect_args={"connect_timeout": _TIMEOUT_S},
        )
        engine.connect().close()
    except (sqlalchemy.exc.SQLAlchemyError, ValueError):
        raise _unreachable("PostgreSQL", workers.database_url_env) from None


def require_worker(workers: Workers, home: Path) -> None:
    """Without one, a run would wait in silence."""
    require_services(workers)
    from explain_eval.pipeline.broker import celery_app

    with celery_app(home, workers.broker_url_env) as app:
        if not app.control.ping(timeout=_TIMEOUT_S, limit=1):
            raise UserError(
                f"No worker serves {home}. Start one with `explain-eval worker`, "
                "or take [workers] out of the settings."
            )


def _require_setup(workers: Workers) -> None:
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise UserError("[workers] needs an optional extra. Install it: pip install 'explain-eval[workers]'")
    for variable, schemes in (
        (workers.broker_url_env, ("redis://", "rediss://")),
        # Without the driver's name, SQLAlchemy picks one that Dagster does not install.
        (workers.database_url_env, ("postgresql+psycopg2://",)),
    ):
        if not os.environ.get(variable, "").startswith(schemes):
            raise UserError(
                f"{variable}, named under [workers], is unset or in another form. "
                f"Export it as {schemes[0]}USER:PASSWORD@HOST:PORT/DATABASE"
            )


def _unreachable(service: str, variable: str) -> UserError:
    return UserError(f"Cannot connect to {service} at {variable}. Start it, or mend the address or password.")
