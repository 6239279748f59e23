"""A reader's query, which is one Python expression: whether it may run, and what it brings of its own."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

MAX_QUERY_CHARACTERS = 2_000
_NAMES = frozenset(
    "data abs all any bool dict divmod enumerate filter float int isinstance len list map max min next pow "  # noqa: SIM905
    "range reversed round set sorted str sum tuple zip "
    "math re statistics date datetime timedelta timezone".split()
)
# A query that changed the data would change what the next one finds.
_CHANGING = frozenset(
    "append clear extend insert pop popitem remove reverse setdefault sort update".split()  # noqa: SIM905
)
_ASIDE_CALLS = frozenset(["date", "datetime", "timedelta", "range", "enumerate"])

Constant = str | float


class QueryError(Exception):
    """Why a query gave nothing."""


@dataclass(frozen=True)
class Query:
    """`code` is the expression, rewritten to note what it reads.

    Of its constants, `terms` can reach the result, `factors` multiply or divide, `selectors` pick rows or
    set thresholds, and `keys` name fields.
    """

    code: str
    terms: tuple[Constant, ...]
    factors: tuple[Constant, ...]
    selectors: tuple[Constant, ...]
    keys: tuple[Constant, ...]


def parse_query(text: str) -> Query:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise QueryError(f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters")
    try:
        tree = ast.parse(text.strip(), mode="eval").body
        _require_harmless(tree)
        found = list(_constants(tree, "terms"))
        code = ast.unparse(_NoteReads().visit(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise QueryError("the query is not a Python expression") from error
    roles = ("terms", "factors", "selectors", "keys")
    return Query(code, *(tuple(value for role, value in found if role == wanted) for wanted in roles))


def _require_harmless(tree: ast.expr) -> None:
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    private = {name for name in used | bound | attributes if name.startswith("_") and name != "_"}
    if refused := (used - bound - _NAMES) | (attributes & _CHANGING) | private:
        raise QueryError(f"a query cannot use {min(refused)}")
    stores = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    if any(isinstance(node, ast.Subscript | ast.Attribute) for node in stores):
        raise QueryError("a query cannot change the data")
    if "data" not in used - bound:
        raise QueryError("the query does not read the data")


def _constants(node: ast.AST, role: str) -> Iterator[tuple[str, Constant]]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float):
        yield role, node.value
    for child in ast.iter_child_nodes(node):
        yield from _constants(child, _role(node, child, role))


def _role(parent: ast.AST, child: ast.AST, role: str) -> str:
    """What the constants in `child` do, given what those in `parent` do."""
    match parent:
        case ast.Subscript() if child is parent.slice:
            return "keys"
        case ast.Subscript(value=ast.List(elts=names)) if len(names) > 1 and all(map(_is_word, names)):
            return ""  # A table of names, such as the weekdays, from which the data picks one.
        case ast.Compare():
            # Nearly any figure differs from the data, and two constants say nothing of it.
            reads = any(isinstance(node, ast.Name) for node in ast.walk(parent))
            return "selectors" if reads and not isinstance(parent.ops[0], ast.NotEq | ast.NotIn) else ""
        case ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]):
            return "keys" if child is key else role
        case ast.Call(func=ast.Attribute(value=ast.Name(id="math" | "statistics"))):
            return role
        case ast.Call(func=ast.Attribute()) if child is not parent.func:
            return "selectors"
        case ast.Call(func=ast.Name(id=name)) if name in _ASIDE_CALLS:
            return "selectors"
        case ast.Call(func=ast.Name(id="round"), args=[_, digits]) if child is digits:
            return ""
        case ast.keyword(arg="key" | "reverse"):
            return ""
        case ast.Call(func=ast.Name(id="sum"), args=[ast.GeneratorExp(elt=ast.Constant(value=1))]):
            return ""
        case ast.BinOp(op=ast.Mult() | ast.Div() | ast.FloorDiv() | ast.Pow() | ast.Mod()) if role == "terms":
            return "factors" if isinstance(child, ast.Constant) else role
    return role


def _is_word(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and str(node.value).isalpha()


class _NoteReads(ast.NodeTransformer):
    """Turns `box[key]` into `_at(box, key)`, except where it only filters or orders rows."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        return node if isinstance(node.slice, ast.Slice) else _call("_at", node.value, node.slice)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "get":
            return _call("_get", node.func.value, *node.args)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter = self.visit(node.iter)
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        if node.arg == "key" and isinstance(node.value, ast.Attribute):
            # The sandbox can call a method but cannot pass one, as `key=totals.get` does.
            node.value = ast.parse(f"lambda _item: {ast.unparse(node.value)}(_item)", mode="eval").body
        return node if node.arg == "key" else self.generic_visit(node)


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
