// Any JSON snapshot as tables. A table has a `path`, `columns` and `rows`; a row has a `name` and `cells`;
// and a cell has its `text` and the dotted `path` by which the scorer knows it.

const MOST_COLUMNS = 40;
const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?(?:\d[\d.eE+-]*|Infinity)|NaN/g;

/** Lists and objects become Maps, and plain values text. JSON.parse alone rounds long numbers and sorts numeric keys. */
function parseExactly(json) {
  const quoted = json.replace(JSON_TOKEN, (token, string, colon) => {
    if (colon) return `"k${token.slice(1)}`;
    return string ? token : `"${token}"`;
  });
  return JSON.parse(quoted, (_, value) => {
    if (value === null || typeof value !== "object") return String(value);
    if (Array.isArray(value)) return Object.assign(new Map(value.map((item, at) => [String(at), item])), { isList: true });
    return new Map(Object.entries(value).map(([key, item]) => [key.slice(1), item]));
  });
}

const isPlain = (value) => typeof value === "string" || !value.size;
const allPlain = (value) => [...value.values()].every(isPlain);
const within = (path, key) => (path ? `${path}.${key}` : key);
const keyName = (parent, key) => (parent.isList ? String(+key + 1) : words(key));
const cellOf = (value, path) => ({ path, text: typeof value === "string" ? value : "none" });

/** [column name, cell] for each plain value inside `value`. */
function flattened(value, path, names = []) {
  if (isPlain(value)) return [[names.join(" · ") || "value", cellOf(value, path)]];
  return [...value].flatMap(([key, inner]) => flattened(inner, within(path, key), [...names, keyName(value, key)]));
}

/** A row for each member, or nothing if the members are too wide or too unlike to share columns. */
function memberTable(value, path) {
  const rows = [...value].map(([key, inner]) => ({ name: keyName(value, key), cells: new Map(flattened(inner, within(path, key))) }));
  const columns = [...new Set(rows.flatMap((row) => [...row.cells.keys()]))];
  const filled = rows.reduce((count, row) => count + row.cells.size, 0) / (rows.length * columns.length);
  const fits = columns.length <= MOST_COLUMNS && (value.isList ? filled > 0.3 : rows.length > 1 && filled > 0.8);
  return fits && { columns, rows, numbered: Boolean(value.isList) };
}

/** Lists of one length, side by side: the way that a data frame is often written. */
function columnTable(lists, path) {
  const rows = [...lists[0][1].keys()].map((at) => ({
    name: String(+at + 1),
    cells: new Map(lists.map(([key, list]) => [words(key), cellOf(list.get(at), within(within(path, key), at))])),
  }));
  return { columns: lists.map(([key]) => words(key)), rows, numbered: true };
}

function tablesOf(value, path = "", names = []) {
  const title = names.join(" · ");
  if (isPlain(value)) return tablesOf(new Map([["", value]]));
  const members = [...value];
  const longLists = members.filter(([, inner]) => inner.isList && inner.size > 3 && allPlain(inner));
  const columns = value.isList ? [] : longLists.filter(([, list]) => list.size === longLists[0][1].size);
  const whole = !columns.length && (value.isList || members.every(([, inner]) => !isPlain(inner))) && memberTable(value, path);
  if (whole) return [{ ...whole, title }];

  const isSmall = (inner) => isPlain(inner) || (inner.size <= 3 && allPlain(inner));
  const rows = members
    .filter(([, inner]) => isSmall(inner))
    .flatMap(([key, inner]) => flattened(inner, within(path, key), [keyName(value, key)]))
    .map(([name, cell]) => ({ name, cells: new Map([["value", cell]]) }));
  return [
    ...(rows.length ? [{ title, columns: ["value"], rows, numbered: false }] : []),
    ...(columns.length ? [{ ...columnTable(columns, path), title }] : []),
    ...members
      .filter(([key, inner]) => !isSmall(inner) && !columns.some(([column]) => column === key))
      .flatMap(([key, inner]) => tablesOf(inner, within(path, key), [...names, keyName(value, key)])),
  ];
}

/** Whether a cell lies at or inside any of the scorer's paths, where * stands for every item of a list. */
function pathMatcher(paths) {
  const escaped = (part) => (part === "*" ? "[^.]+" : part.replace(/[^\w]/g, "\\$&"));
  const patterns = paths.filter(Boolean).map((path) => path.split(".").map(escaped).join("\\."));
  const pattern = new RegExp(`^(?:${patterns.join("|")})(?:\\.|$)`);
  return (cell) => patterns.length > 0 && pattern.test(cell.path);
}
