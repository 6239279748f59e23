// The plot of a search: the whole map, and a close-up of the query.

const PANEL_HEIGHT = 280;
const PANEL_GAP = 12;

/** Ranges at one scale on both axes, which fill a panel and hold all the spots. */
function rangesAround(spots, width) {
  const [xs, ys] = ["x", "y"].map((axis) => spots.map((spot) => spot[axis]))
    .map((values) => [Math.min(...values), Math.max(...values)]);
  const unitsPerPixel = 1.1 * Math.max((xs[1] - xs[0]) / width, (ys[1] - ys[0]) / PANEL_HEIGHT) || 1 / width;
  const around = ([low, high], pixels) => [-1, 1].map((side) => (low + high + side * pixels * unitsPerPixel) / 2);
  return { x: around(xs, width), y: around(ys, PANEL_HEIGHT) };
}

function dots(name, spots, marker, extra = {}) {
  return {
    name, marker, mode: "markers", x: spots.map(({ x }) => x), y: spots.map(({ y }) => y),
    hoverinfo: "text", hovertext: spots.map((spot) => spot.hover ?? name), ...extra,
  };
}

function searchTraces({ query, steps, cited, current }, scale) {
  const soFar = (action) => steps.slice(0, current.number).filter((step) => step.action === action);
  const ring = (symbol, size, hue) => ({ symbol, size: size * scale, color: colour(hue), line: { width: 2 } });
  return [
    dots("Visited", soFar("visit"), { size: 7 * scale, color: colour("blue") }),
    dots("Pruned", soFar("prune"), { size: 9 * scale, symbol: "x-thin", line: { width: 1.2, color: colour("ink") } }),
    dots("Cited", cited, ring("diamond-open", 14, "orange"), {
      mode: "markers+text", text: cited.map((step) => step.number), textposition: "top right",
      textfont: { color: colour("orange"), weight: 700, shadow: "auto" },
    }),
    dots("Query", [query], { size: 13 * scale, symbol: "star", color: colour("red") }),
    dots("This step", [current], ring("circle-open", 22, "ink")),
  ];
}

/** Where the two panels go: side by side, or on a phone one above the other. */
function panels(chartWidth) {
  if (chartWidth >= 440) {
    const half = (1 - PANEL_GAP / chartWidth) / 2;
    return { width: half * chartWidth, height: PANEL_HEIGHT + 30, x: [[0, half], [1 - half, 1]], y: [[0, 1], [0, 1]] };
  }
  return { width: chartWidth, height: 2 * PANEL_HEIGHT + 60, x: [[0, 1], [0, 1]], y: [[0.51, 1], [0, 0.49]] };
}

function drawMap(chart, { snapshot, steps, cited, places }, current) {
  const { query } = snapshot;
  const reach = query.radius ?? snapshot.nearest_found.distance;
  const distances = steps.map((step) => Math.hypot(step.x - query.x, step.y - query.y)).sort((a, b) => a - b);
  // Wide enough for a quarter of the steps, but never so wide that the circle is lost.
  const near = Math.min(Math.max(1.3 * reach, distances[distances.length >> 2]), 6 * reach || Infinity);
  const layout = panels(chart.clientWidth);
  const whole = rangesAround([query, ...places, ...steps], layout.width);
  const close = rangesAround([-near, near].map((offset) => ({ x: query.x + offset, y: query.y + offset })), layout.width);
  const isClose = (spot) => ["x", "y"].every((axis) => close[axis][0] <= spot[axis] && spot[axis] <= close[axis][1]);

  const search = { query, steps, cited, current };
  const closeUp = [dots("Places", places.filter(isClose), { size: 5, color: colour("edge") }), ...searchTraces(search, 1)];
  const traces = [
    ...searchTraces(search, 0.7).map((trace) => ({ ...trace, showlegend: false })),
    ...closeUp.map((trace) => ({ ...trace, xaxis: "x2", yaxis: "y2" })),
  ];
  const circle = {
    type: "circle", x0: query.x - reach, x1: query.x + reach, y0: query.y - reach, y1: query.y + reach,
    line: { color: colour("red"), width: 1.5 }, fillcolor: `${colour("red")}0d`, layer: "below",
  };
  const shapes = [
    // One path of dots, because thousands of markers would make each step slow to draw.
    { type: "path", path: places.map(({ x, y }) => `M${x},${y}Z`).join(""), layer: "below", line: { color: colour("edge"), width: 2 } },
    { type: "rect", x0: close.x[0], x1: close.x[1], y0: close.y[0], y1: close.y[1], line: { color: colour("ink"), width: 1 } },
    { ...circle, xref: "x2", yref: "y2" },
  ];
  const axis = (range, domain, anchor) => ({
    range, domain, anchor, fixedrange: true, showgrid: false, zeroline: false, showticklabels: false,
    showline: true, mirror: true, linecolor: colour("rule"),
  });
  const caption = (text, panel) => ({
    text, xref: `x${panel} domain`, yref: `y${panel} domain`, x: 0, y: 1, xshift: 2, yshift: -2, showarrow: false,
    bgcolor: colour("card"),
  });
  return draw(chart, traces, {
    height: layout.height,
    margin: { l: 2, r: 2, t: 28, b: 2 },
    legend: { ...LEGEND, font: { size: 11 } },
    xaxis: axis(whole.x, layout.x[0], "y"),
    yaxis: { ...axis(whole.y, layout.y[0], "x"), scaleanchor: "x" },
    xaxis2: axis(close.x, layout.x[1], "y2"),
    yaxis2: { ...axis(close.y, layout.y[1], "x2"), scaleanchor: "x2" },
    shapes,
    annotations: [caption("Whole map", ""), caption("Near the query", "2")],
  });
}
