"""Tables of the search suite: points, trees, searches and their traces."""

from explain_eval.warehouse.schema import BOOL, FLOAT, INT, INTS, TEXT, table
from explain_eval.warehouse.tables.sets import CASE_ID, GENERATED, SNAPSHOTS_HASH

ORDER = ("insertion_order", TEXT, "original, random, random_sorted, sorted_x or median_first.")
X = ("x", FLOAT, "First coordinate, in the data's units.")
Y = ("y", FLOAT, "Second coordinate, in the data's units.")
DEPTH = ("depth", INT, "Depth of the node; the root is 0.")
NODE = ("node", INT, "The node's number in its tree; the root is 0.")
BUSINESSES = ("businesses", INT, "Places at the node's location.")

POINTS = table(
    "points",
    "The places, once for each insertion order.",
    ORDER,
    ("position", INT, "Place in the order, from 0."),
    ("name", TEXT, "Name of the place."),
    X,
    Y,
    GENERATED,
)

TREE_NODES = table(
    "tree_nodes",
    "The k-d tree of each insertion order.",
    ORDER,
    NODE,
    X,
    Y,
    ("left", INT, "The child with smaller coordinates, or -1."),
    ("right", INT, "The child with equal or larger coordinates, or -1."),
    DEPTH,
    BUSINESSES,
    ("positions", INTS, "Those places' positions in `points`."),
)

SEARCH_CASES = table(
    "search_cases",
    "The current search set.",
    CASE_ID,
    ("kind", TEXT, "nearest_near, nearest_anywhere, radius_small or radius_large."),
    ORDER,
    X,
    Y,
    ("radius", FLOAT, "The search radius. Null for a nearest search."),
    ("comparisons", INT, "Nodes visited."),
    ("steps", INT, "Visits and prunes."),
    ("steps_sent", INT, "Steps that the prompt carries."),
    ("pruned", INT, "Far children not entered."),
    ("businesses_found", INT, "Places at the nearest location, or within the radius."),
    ("max_depth", INT, "Depth of the deepest node visited."),
    GENERATED,
    SNAPSHOTS_HASH,
)

TRACE_STEPS = table(
    "trace_steps",
    "Every step of each current search.",
    CASE_ID,
    ("step", INT, "The step, from 1."),
    ("action", TEXT, "visit, or prune of this node's far child."),
    NODE,
    BUSINESSES,
    X,
    Y,
    DEPTH,
    ("axis", TEXT, "The axis that the node splits on."),
    ("distance", FLOAT, "For a visit, the distance to the node; for a prune, the gap along the axis."),
    ("bound", FLOAT, "The best distance so far, or the radius."),
    ("kept", BOOL, "True for a visit that gave a new best, or lay within the radius."),
    ("sent", BOOL, "True when the prompt carries the step."),
)

TABLES = (POINTS, TREE_NODES, SEARCH_CASES, TRACE_STEPS)
