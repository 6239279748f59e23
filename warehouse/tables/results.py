"""Tables of verdicts, and of the statistics drawn from them."""

from explain_eval.warehouse.schema import BOOL, FLOAT, INT, LABELS, TEXT, TIME, table
from explain_eval.warehouse.tables.calls import ANSWERED_BY, CALL_ID, COST, LATENCY, MODEL, REPEAT, RUN_ID
from explain_eval.warehouse.tables.sets import CASE_ID, SCORER_VERSION, SET_HASH, SUITE

REPLY = (RUN_ID, SUITE, MODEL, SET_HASH, CASE_ID, REPEAT, CALL_ID)
RULES = "rules"
READER = ("reader", TEXT, "What read the claims of the reply: rules, or a model. Null means rules.")
RATE = (
    ("graded", INT, "Replies that were graded."),
    ("passed", INT, "Graded replies that passed."),
    ("pass_rate", FLOAT, "Share that passed, each case counting once. Null when none was graded."),
    ("ci_low", FLOAT, "Lower end of the 95% interval."),
    ("ci_high", FLOAT, "Upper end of the 95% interval."),
)
PAIRED = (
    ("paired", BOOL, "False when the runs share too few snapshots, so that all their cases are compared."),
    ("cases", INT, "Cases graded in both runs."),
    ("difference", FLOAT, "The first run's pass rate less the second's, on those cases."),
    ("ci_low", FLOAT, "Lower end of the difference's 95% interval."),
    ("ci_high", FLOAT, "Upper end of the difference's 95% interval."),
    ("p_value", FLOAT, "Two-sided exact test: McNemar's for pairs asked once, Fisher's if not paired."),
)

CLAIM_COUNTS = (
    ("claims_supported", INT, "Claims that the data bears out."),
    ("claims_contradicted", INT, "Claims that the data contradicts."),
    ("claims_unchecked", INT, "Claims that the scorer found and could not check."),
)

SCORES = table(
    "scores",
    "A row for each graded reply of each run.",
    *REPLY,
    ("passed", BOOL, "True when no check failed."),
    ("outcome", TEXT, "ok, refusal, cut_off, bad_json or off_schema."),
    ("checks", LABELS, "pass, fail or n/a for each check, such as checks['grounded']."),
    ("ungrounded", INT, "Numbers and times not in the snapshot. Null for a reply that is not valid."),
    ("claims", TEXT, "Every checked span, as JSON: {field: [[start, end, status, ...], ...]}. See claims."),
    *CLAIM_COUNTS,
    ("reply_labels", LABELS, "What it is broken down by besides its case's labels, such as tags and day."),
    ("wrapped", BOOL, "True when its JSON was in a code fence, or after a think block or byte-order mark."),
    LATENCY,
    ANSWERED_BY,
    COST,
    SCORER_VERSION,
    READER,
)

FINDINGS = table(
    "findings",
    "A row for each wrong claim or other fault in a graded reply.",
    *REPLY,
    ("check_name", TEXT, "The check that it fails."),
    ("kind", TEXT, "What sort of fault it is."),
    ("field", TEXT, "The reply field that holds it."),
    ("span_start", INT, "First character of the claim in that field, from 0."),
    ("span_end", INT, "One past its last character. Equal to span_start when something is missing."),
    ("claimed", TEXT, "What the reply says."),
    ("truth", TEXT, "What is true."),
    ("path", TEXT, "Where the true value is in the snapshot, such as services.0.cost."),
)

READER_TESTS = table(
    "reader_tests",
    "Each model reader's test on a sample of a suite's templates and planted faults.",
    SUITE,
    READER,
    ("reader_id", TEXT, "The series of its readings."),
    ("passed", BOOL, "True when it may score the suite's runs."),
    ("trials", INT, "Replies that it was tried on."),
    ("problems", TEXT, "What it got wrong, a line for each trial."),
)

RUN_STATISTICS = table(
    "run_statistics",
    "The figures of each scored run.",
    RUN_ID,
    *RATE,
    ("flipped_cases", INT, "Cases that passed on some repeats and failed on others."),
    ("ungrounded_mean", FLOAT, "Ungrounded numbers and times for each valid reply."),
    ("ungrounded_low", FLOAT, "Lower end of that mean's 95% interval."),
    ("ungrounded_high", FLOAT, "Upper end of that mean's 95% interval."),
    ("latency_median_ms", FLOAT, "Median latency of the answering requests."),
    ("latency_low_ms", FLOAT, "Lower end of that median's 95% interval."),
    ("latency_high_ms", FLOAT, "Upper end of that median's 95% interval."),
    ("cost_per_reply_usd", FLOAT, "Mean cost of a graded reply. Null when the price is unknown."),
    ("cost_per_pass_usd", FLOAT, "Cost of the graded replies, kept ones included, for each that passed."),
    *CLAIM_COUNTS,
    ("wrapped", INT, "Replies whose JSON was in a code fence, or after a think block or byte-order mark."),
    ANSWERED_BY,
    SCORER_VERSION,
)

PROGRESS = table(
    "progress",
    "What each run's scores and statistics were last computed from.",
    RUN_ID,
    ("step", TEXT, "scores, statistics or reference."),
    ("basis", TEXT, "Hash of the calls and code that went in."),
)

BREAKDOWNS = table(
    "breakdowns",
    "Pass rates of each run for parts of its set, and for each check.",
    RUN_ID,
    SUITE,
    MODEL,
    ("dimension", TEXT, "check, cases (typical or edge), sample, strategy, kind, insertion_order or trace."),
    ("value", TEXT, "Which check or part."),
    *RATE,
)

COMPARISONS = table(
    "comparisons",
    "Each pair among the models' latest runs on the current set.",
    SUITE,
    SET_HASH,
    ("run_a", TEXT, "The first run."),
    ("run_b", TEXT, "The second run."),
    ("model_a", TEXT, "The first run's model."),
    ("model_b", TEXT, "The second run's model."),
    *PAIRED,
    ("only_a", INT, "Cases on which the first run did better."),
    ("only_b", INT, "Cases on which the second run did better."),
    ("p_holm", FLOAT, "p_value after Holm's adjustment for the number of pairs."),
    ("ahead", TEXT, "The run that is ahead at 5% by p_holm. Null when no difference is shown."),
)

BASELINE_PINS = table(
    "baseline_pins",
    "Runs pinned as the baseline for later reference runs of their model and set.",
    RUN_ID,
    ("pinned_at", TIME, "When it was pinned, in UTC."),
)

REFERENCE_HISTORY = table(
    "reference_history",
    "Each scheduled reference run, against its model's baseline on the same set.",
    RUN_ID,
    ("baseline_run_id", TEXT, "The baseline it was compared with. Null for a run that had none."),
    ("status", TEXT, "baseline, steady, drop or incomplete."),
    *PAIRED,
    ("reason", TEXT, "Why it has that status."),
    ("model_changed", BOOL, "True when another model answered than in the run before."),
    ANSWERED_BY,
    ("previously_answered_by", TEXT, "The model that answered in the run before."),
)

ALERTS = table(
    "alerts",
    "Reference runs whose alert reached the webhook.",
    RUN_ID,
    ("status", TEXT, "The run's status in the alert."),
    ("sent_at", TIME, "When it was delivered, in UTC."),
)

CHECK_DOCS = table(
    "check_docs",
    "What each check of each suite asks.",
    SUITE,
    ("check_name", TEXT, "The check."),
    ("doc", TEXT, "What it asks, in a sentence."),
)

TABLES = (
    SCORES,
    FINDINGS,
    READER_TESTS,
    RUN_STATISTICS,
    PROGRESS,
    BREAKDOWNS,
    COMPARISONS,
    BASELINE_PINS,
    REFERENCE_HISTORY,
    ALERTS,
    CHECK_DOCS,
)
