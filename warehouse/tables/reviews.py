"""Tables of people's reviews, and of the pass rates that follow from them."""

from explain_eval.warehouse.schema import BOOL, FLOAT, INT, TEXT, TIME, table
from explain_eval.warehouse.tables.calls import RUN_ID
from explain_eval.warehouse.tables.results import READER, REPLY
from explain_eval.warehouse.tables.sets import SCORER_VERSION

REVIEWS = table(
    "reviews",
    "Every review of a reply, earlier ones included. Rows are never changed or removed.",
    ("review_id", TEXT, "The review."),
    *REPLY,
    ("reviewer", TEXT, "Who reviewed."),
    ("reviewer_passed", BOOL, "The reviewer's own verdict."),
    ("scorer_passed", BOOL, "The scorer's verdict when the review was made."),
    SCORER_VERSION,
    ("quality", INT, "The reviewer's view of the explanation, from 1 (poor) to 5 (excellent)."),
    ("note", TEXT, "The reviewer's note."),
    ("source", TEXT, "queue if the random queue offered the reply, picked if not, or settled for a ruling."),
    ("reviewed_at", TIME, "When it was made, in UTC."),
    ("marks", TEXT, "Findings rejected and errors missed, as JSON: kind, field, start, end, check and text."),
    ("queue_size", INT, "Graded replies in the run when the queue offered this one."),
    READER,
)

CORRECTED_RATES = table(
    "corrected_rates",
    "The true pass rate of each run, as estimated from its random queue.",
    RUN_ID,
    ("graded", INT, "Replies that were graded."),
    ("passed", INT, "Graded replies that passed."),
    ("corrected_rate", FLOAT, "The true pass rate, estimated from reviews in the random queue."),
    ("corrected_low", FLOAT, "Lower end of that estimate's 95% interval."),
    ("corrected_high", FLOAT, "Upper end of that estimate's 95% interval."),
    ("queue_reviews", INT, "Replies that the estimate rests on."),
)

TABLES = (REVIEWS, CORRECTED_RATES)
