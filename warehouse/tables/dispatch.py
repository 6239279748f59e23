"""Tables of the dispatch suite: prices, schedules and the cases drawn from them."""

from explain_eval.warehouse.schema import DATE, FLOAT, INT, TEXT, table
from explain_eval.warehouse.tables.sets import CASE_ID, GENERATED, SNAPSHOTS_HASH

DAY = ("date", DATE, "The market day.")
STRATEGY = ("strategy", TEXT, "perfect_foresight, time_of_day or rolling_persistence.")
INTERVAL = ("interval", INT, "The interval of the day, from 0 at midnight.")
PRICE = ("price", FLOAT, "Price of a MWh, in the market's currency.")
REVENUE = ("revenue", FLOAT, "Income less charging cost, before fixed O&M.")
MOVES = (
    ("charge_mw", FLOAT, "Power drawn from the grid."),
    ("discharge_mw", FLOAT, "Power drawn from the store."),
    ("stored_mwh", FLOAT, "Energy in the store at the end of the interval."),
)

PRICES = table(
    "prices",
    "Prices of every complete day.",
    DAY,
    INTERVAL,
    ("interval_minutes", INT, "Length of the interval."),
    PRICE,
    ("region", TEXT, "The market region."),
    ("currency", TEXT, "The currency of prices and revenues."),
    GENERATED,
)

LEFT_OUT_DAYS = table(
    "left_out_days", "Days that have prices but were not solved.", DAY, ("reason", TEXT, "Why not.")
)

DAILY_REVENUES = table(
    "daily_revenues", "What each strategy earns on each complete day.", DAY, STRATEGY, REVENUE, GENERATED
)

SCHEDULES = table(
    "schedules",
    "What each strategy does in each interval.",
    DAY,
    STRATEGY,
    ("start_minute", INT, "Start of the interval, in minutes after midnight."),
    PRICE,
    *MOVES,
    REVENUE,
    GENERATED,
)

DISPATCH_CASES = table(
    "dispatch_cases",
    "The current dispatch set.",
    CASE_ID,
    ("sample", TEXT, "The sample that the day was drawn from, or edge."),
    DAY,
    STRATEGY,
    ("cycle_limit", FLOAT, "Most full cycles allowed in the day. Null for no limit."),
    REVENUE,
    ("buy_blocks", INT, "Runs of adjacent charging intervals."),
    ("sell_blocks", INT, "Runs of adjacent selling intervals."),
    GENERATED,
    SNAPSHOTS_HASH,
)

CASE_SCHEDULES = table(
    "case_schedules", "Prices and schedule of each current dispatch case.", CASE_ID, INTERVAL, PRICE, *MOVES
)

TABLES = (PRICES, LEFT_OUT_DAYS, DAILY_REVENUES, SCHEDULES, DISPATCH_CASES, CASE_SCHEDULES)
