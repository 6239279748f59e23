"""Tables that describe what is asked: sets, their cases, and the checks they passed."""

from explain_eval.warehouse.schema import BOOL, INT, LABELS, TEXT, table

SUITE = ("suite", TEXT, "The suite: dispatch, search or one of your own.")
SET_HASH = ("set_hash", TEXT, "Hash of the set's snapshots, prompt, schema and request settings.")
CASE_ID = ("case_id", TEXT, "The case, unique within its set.")
GENERATED = ("generated", BOOL, "True when the data is the generated sample and not real.")
SNAPSHOTS_HASH = ("snapshots_hash", TEXT, "Hash of the set's snapshots alone.")
PROMPT_HASH = ("prompt_hash", TEXT, "Hash of all that any model is sent for this case.")
PROMPT_VERSION = ("prompt_version", TEXT, "Hash of the system prompt.")
SETTINGS = ("settings", TEXT, "The set's request settings, as JSON.")
SCORER_VERSION = ("scorer_version", TEXT, "Hash of the scorer's code, vocabulary and settings.")

CASE = (
    CASE_ID,
    ("position", INT, "Place in the set, from 0."),
    ("edge", BOOL, "True for a case picked by rule for being extreme."),
    ("labels", LABELS, "What results are broken down by, such as labels['strategy']."),
    ("snapshot", TEXT, "The computed result to be explained, as JSON."),
)
CREDIT = ("credit", TEXT, "Where the data comes from.")

SNAPSHOTS = table("snapshots", "The results that models are to explain.", SUITE, *CASE, GENERATED, CREDIT)

SETS = table(
    "sets",
    "Every set that this home has built.",
    SUITE,
    SET_HASH,
    SNAPSHOTS_HASH,
    ("cases", INT, "Number of cases."),
    ("system_prompt", TEXT, "The instructions sent with every case."),
    PROMPT_VERSION,
    ("reply_schema", TEXT, "JSON schema of a reply, as sent."),
    SETTINGS,
    GENERATED,
    CREDIT,
)

SET_CASES = table(
    "set_cases",
    "The cases of every set that this home has built.",
    SUITE,
    SET_HASH,
    *CASE,
    ("user_prompt", TEXT, "The snapshot as the model reads it."),
    PROMPT_HASH,
)

CURRENT_SETS = table("current_sets", "Each suite's current set.", SUITE, SET_HASH)

SELF_TEST = table(
    "self_test",
    "The scorer's own test on the current sets: a row for each case and template or planted fault.",
    SUITE,
    SET_HASH,
    SCORER_VERSION,
    CASE_ID,
    ("kind", TEXT, "template or fault."),
    ("name", TEXT, "Which template or fault."),
    ("aimed", TEXT, "The checks that should catch the fault, comma-separated."),
    ("fired", TEXT, "The checks that failed, comma-separated."),
    ("detail", TEXT, "For a miss, what the scorer found."),
    ("ok", BOOL, "True when the template passed, or an aimed check and no other caught the fault."),
)

CHECKS = table(
    "checks",
    "The latest result of each blocking check.",
    ("asset", TEXT, "The asset that was checked."),
    ("check_name", TEXT, "The check."),
    ("passed", BOOL, "True when nothing was found wrong."),
    ("problems", TEXT, "What was found wrong, one to a line."),
)

TABLES = (SNAPSHOTS, SETS, SET_CASES, CURRENT_SETS, SELF_TEST, CHECKS)
