import itertools
import re
from pathlib import Path

from explain_eval.assets.settings import Settings
from explain_eval.providers.settings import Limits
from tests.loopback import Reply, error
from tests.own_data import truthful
from tests.running import evaluate, query

PAGE = (Path(__file__).parents[2] / "docs" / "warehouse.md").read_text()


def test_each_query_in_the_docs_finds_rows(tmp_path, model_server):
    turns = itertools.cycle([truthful, truthful, lambda call: Reply(text="not JSON")])
    model_server.respond = lambda call: next(turns)(call)
    model_server.script(Reply(), error(500, retry_after=0))
    settings = Settings(
        cases=7, limits=Limits(concurrency=1), reference={"models": ["openai:m"], "max_calls": 99}
    )
    evaluate(tmp_path, settings=settings)
    evaluate(tmp_path, settings=settings, models=("openai:m",), repeats=2, reference=True)
    queries = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)[0].split("\n\n")
    assert len(queries) == 10
    assert [text for text in queries if not query(tmp_path, text)] == []
    views = query(
        tmp_path, "SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
    )
    assert [name for (name,) in views if f"`{name}`" not in PAGE] == []
