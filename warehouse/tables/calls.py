"""Tables that record what was asked of whom, and what came back."""

from explain_eval.warehouse.schema import BOOL, FLOAT, INT, TEXT, TIME, table
from explain_eval.warehouse.tables.sets import CASE_ID, PROMPT_HASH, PROMPT_VERSION, SET_HASH, SETTINGS, SUITE

RUN_ID = ("run_id", TEXT, "The run: one model on one set.")
MODEL = ("model", TEXT, "The model spec, or the name of a rule-written baseline.")
SERIES_ID = ("series_id", TEXT, "Runs of one series share the replies to requests that did not change.")
REQUEST_HASH = ("request_hash", TEXT, "SHA-256 of the request body.")
CALL_ID = ("call_id", TEXT, "The attempt.")
REPEAT = ("repeat", INT, "Which asking of the case, from 1.")
LATENCY = ("latency_ms", FLOAT, "Time the request took, retries excluded. Null for batches and baselines.")
ANSWERED_BY = ("answered_by", TEXT, "The model that the provider says answered.")
COST = ("cost_usd", FLOAT, "Cost in US dollars. Null when the price is unknown.")

RUNS = table(
    "runs",
    "Every run that was started.",
    RUN_ID,
    SERIES_ID,
    SUITE,
    MODEL,
    SET_HASH,
    ("rule_written", BOOL, "True for the template baselines, which are not models."),
    ("origin", TEXT, "manual, or reference for a scheduled reference run."),
    ("launch", TEXT, "The command, UI launch or schedule tick that began it."),
    ("repeats", INT, "Times each case is to be asked."),
    ("started_at", TIME, "When it began, in UTC."),
    ("answerer", TEXT, "What answered, as JSON: provider, address, model and options. Null for baselines."),
    ("reader", TEXT, "The model that reads the claims of its replies. Null means rules."),
    ("reader_id", TEXT, "The series of that model's readings, which changes with its id or options."),
)

RUN_REQUESTS = table(
    "run_requests",
    "The request that a call must have carried to be graded in a run.",
    RUN_ID,
    CASE_ID,
    REQUEST_HASH,
)

REQUESTS = table(
    "requests",
    "Each distinct request body.",
    REQUEST_HASH,
    ("request", TEXT, "The request body as sent, as JSON."),
)

CALLS = table(
    "calls",
    "The audit log: a row for each attempt, failures included. Rows are never changed or removed.",
    CALL_ID,
    RUN_ID,
    SERIES_ID,
    SUITE,
    MODEL,
    SET_HASH,
    CASE_ID,
    REPEAT,
    ("attempt", INT, "1 for the first try at this reply, counting on across resumes."),
    REQUEST_HASH,
    PROMPT_HASH,
    PROMPT_VERSION,
    SETTINGS,
    ("started_at", TIME, "When it began, in UTC."),
    LATENCY,
    ("outcome", TEXT, "ok, refusal, cut_off, bad_json or off_schema; or an error that is not graded."),
    ("provider_outcome", TEXT, "The outcome by the provider's word alone, before the reply was parsed."),
    ("answered", BOOL, "True when the model answered, well or badly, so that the call can be graded."),
    ("raw_reply", TEXT, "The reply, as it came."),
    ("error", TEXT, "What went wrong."),
    ANSWERED_BY,
    ("stop_reason", TEXT, "Why the provider says the reply ended."),
    ("input_tokens", INT, "Tokens read, cached ones included."),
    ("output_tokens", INT, "Tokens written, reasoning included."),
    ("cache_read_tokens", INT, "Input tokens read from the provider's cache."),
    ("cache_write_tokens", INT, "Input tokens written to the provider's cache."),
    ("reasoning_tokens", INT, "Output tokens spent on reasoning."),
    COST,
    ("batch_id", TEXT, "The provider's batch, if the call went in one."),
    ("worst_cost_usd", FLOAT, "The most that it could cost, which caps count while `cost_usd` is null."),
    ("address", TEXT, "Where it was sent. Null for baselines, and for calls from before this was kept."),
    ("purpose", TEXT, "reply, or reading, whose case_id is a hash of the reply read. Null means reply."),
    ("budget_id", TEXT, "The command, launch or schedule tick whose caps it was made under."),
)

TABLES = (RUNS, RUN_REQUESTS, REQUESTS, CALLS)
