// The data behind a reply: its tables, a chart for each series, and the cells that a chosen claim rests on.

const ROWS_AT_A_TIME = 100;
const MOST_TABLES = 200;
const MOST_SERIES = 6;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const MOMENT = /^(\d{4}-(\d\d|[QW]\d)|\d\d?:\d\d|[QH][1-4]\b|FY ?\d|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?( \d+)?$)/i;
const PERIOD_NAME = /\b(year|quarter|month|week|day|date|hour|minute|time|period|step|epoch)$/i;

function isNumeric(rows, column) {
  const texts = rows.map((row) => row.cells.get(column)?.text ?? "null").filter((text) => text !== "null");
  return texts.length > 0 && texts.every((text) => NUMBER.test(text));
}

/** If the table's rows follow time, or are a long list of numbers: the x values and the numeric columns. */
function seriesOf({ columns, rows, numbered }) {
  if (rows.length < 4) return null;
  const texts = (column) => rows.map((row) => row.cells.get(column)?.text ?? "null");
  const isAxis = (values, name = "") => new Set(values).size === values.length
    && (PERIOD_NAME.test(name) || values.every((text) => MOMENT.test(text) || /^(19|20)\d\d$/.test(text)));
  const axis = columns.find((column) => isAxis(texts(column), column));
  const x = axis ? texts(axis) : rows.map((row) => row.name);
  const numeric = columns.filter((column) => column !== axis && isNumeric(rows, column));
  const isSeries = axis || (numbered ? columns.length === 1 && rows.length > 7 : isAxis(x));
  return isSeries && numeric.length ? { x, numeric } : null;
}

/** It opens on the column that the reply says most about. */
function seriesView({ rows }, { x, numeric }, isCited) {
  const { node, slots } = stamp("series", { column: numeric.map((column) => new Option(titled(column), column)) });
  slots.column.hidden = numeric.length === 1;
  let isLit = () => false;
  const cellsOf = (column) => rows.map((row) => row.cells.get(column) ?? { path: "", text: "null" });
  const citations = numeric.map((column) => cellsOf(column).filter(isCited).length);
  slots.column.value = numeric[citations.indexOf(Math.max(...citations))];
  const drawing = () => {
    const cells = cellsOf(slots.column.value);
    return drawSeries(slots.chart, x, cells.map(({ text }) => (text === "null" ? null : +text)), cells.map(isLit));
  };
  slots.column.onchange = drawing;
  function light(matcher) {
    isLit = matcher;
    slots.column.value = numeric.find((column) => cellsOf(column).some(isLit)) ?? slots.column.value;
    return keepDrawn(slots.chart, drawing);
  }
  return { node, light };
}

function dataCell(cell, className, isLit) {
  if (!cell) return element("td");
  const made = element("td", { title: cell.path, className }, cell.text);
  made.classList.toggle("long", cell.text.length > 40);
  made.classList.toggle("lit", isLit(cell));
  return made;
}

function tableView(table, charted, isCited) {
  const { title, columns, rows, numbered } = table;
  const headed = columns.length > 1 || columns[0] !== "value";
  const series = charted && seriesOf(table);
  const chart = series && seriesView(table, series, isCited);
  const styles = new Map(columns.map((column) => [column, headed && isNumeric(rows, column) ? "number" : ""]));
  const { node, slots } = stamp("data-table", {
    title,
    chart: chart ? chart.node : [],
    head: headed ? ["", ...columns].map((name) => element("th", { scope: "col", className: styles.get(name) ?? "" }, name)) : [],
  });
  slots.table.classList.toggle("pairs", !headed);
  slots.table.classList.toggle("numbered", numbered);
  let count = ROWS_AT_A_TIME;
  let isLit = () => false;

  function fill() {
    const lit = rows.filter((row) => [...row.cells.values()].some(isLit)).slice(0, ROWS_AT_A_TIME);
    const shown = new Set([...rows.slice(0, count), ...lit]);
    slots.rows.replaceChildren(...[...shown].map((row) => element(
      "tr", {}, element("th", { scope: "row" }, row.name),
      ...columns.map((column) => dataCell(row.cells.get(column), styles.get(column), isLit)),
    )));
    slots.more.hidden = shown.size === rows.length;
    slots.more.textContent = `Show more of the ${some(rows.length, "row")}`;
  }
  slots.more.onclick = () => {
    count *= 4;
    fill();
  };
  function light(matcher) {
    isLit = matcher;
    fill();
    return chart && chart.light(matcher);
  }
  return { node, light };
}

/** `light(paths)` lights the cells at those paths, and `cellsAt(paths)` gives them. */
function dataEvidence(item, { folded, cited }) {
  const tables = tablesOf(parseExactly(item.snapshot));
  const charted = new Set(folded ? [] : tables.filter(seriesOf).slice(0, MOST_SERIES));
  const isCited = pathMatcher(cited);
  const views = tables.slice(0, MOST_TABLES).map((table) => tableView(table, charted.has(table), isCited));
  const { node, slots } = stamp("data", { tables: views.map((view) => view.node) });
  slots.fold.open = !folded;
  slots.cut.hidden = views.length === tables.length;
  async function light(paths) {
    const matcher = pathMatcher(paths);
    slots.fold.open ||= paths.length > 0;
    await Promise.all(views.map((view) => view.light(matcher)));
    // Where the data is not beside the reply, scrolling to it would lose the reader's place.
    const isBeside = getComputedStyle(slots.fold.parentElement).position === "sticky";
    if (isBeside) slots.fold.querySelector(".lit")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  const cellsAt = (paths) => tables
    .flatMap((table) => table.rows.flatMap((row) => [...row.cells.values()]))
    .filter(pathMatcher(paths));
  return { node, light, cellsAt };
}
