"""Tables of replies that were logged elsewhere and imported."""

from explain_eval.warehouse.schema import DATE, FLOAT, INT, LABELS, TEXT, TIME, table
from explain_eval.warehouse.tables.calls import CALL_ID, COST, LATENCY, MODEL, REPEAT, RUN_ID
from explain_eval.warehouse.tables.sets import CASE_ID, SUITE

# A suite's logged snapshots are one set. It grows, so no hash of its content could name it.
LOG_SET = "logs"
LOG_ORIGIN = "log"

LOGGED_REPLIES = table(
    "logged_replies",
    "A row for each imported reply.",
    RUN_ID,
    SUITE,
    MODEL,
    CASE_ID,
    REPEAT,
    CALL_ID,
    ("id", TEXT, "The id that the log gave it."),
    ("logged_at", TIME, "The time that the log gave it, in UTC."),
    ("imported_at", TIME, "When it was imported, in UTC."),
    ("tags", LABELS, "Its tags, such as tags['region']. A tag that is a bare word has an empty value."),
    ("file", TEXT, "The file that it came from."),
    ("line", INT, "Its line in that file."),
    ("snapshot", TEXT, "The data that it explains, as JSON."),
    ("reply_json", TEXT, "The reply, as a JSON string or object."),
    LATENCY,
    COST,
    ("content_hash", TEXT, "Hash of its suite, model, id, snapshot and reply."),
    ("copy", INT, "Which of its file's rows with that content it was, from 1."),
)

LOG_HISTORY = table(
    "log_history",
    "Each day of each imported run in a watched folder, against the run's first days.",
    RUN_ID,
    SUITE,
    MODEL,
    ("day", DATE, "The day, in UTC."),
    ("status", TEXT, "baseline, steady or drop."),
    ("recent_rate", FLOAT, "The pass rate of the day, or of the week to it if that gave more evidence."),
    ("reference_rate", FLOAT, "The pass rate of the first days."),
    ("p_value", FLOAT, "One-sided exact test of a drop."),
    ("reason", TEXT, "Why it has that status."),
)

TABLES = (LOGGED_REPLIES, LOG_HISTORY)
