// The evidence for a search case: the map, and a way to step through the trace.

const MAP_HEIGHT = 400;

/** The steps that the shown replies cite, whether or not they exist. */
function citedSteps(shown) {
  const cited = shown.flatMap((reply) => parsedReply(reply)?.key_steps ?? []).map(({ step }) => step);
  return [...new Set(cited)].sort((a, b) => a - b);
}

function describeStep({ number, action, depth, axis, distance, bound }, snapshot) {
  const happened = action === "visit"
    ? `visit a node at depth ${depth}, at a distance of ${distance}. The bound is ${bound}.`
    : `prune at depth ${depth}. The gap along ${axis}, ${distance}, is more than the bound, ${bound}.`;
  const unseen = number > snapshot.trace.steps_sent ? " The model was not sent this step." : "";
  return [element("b", {}, `Step ${figure(number)} of ${figure(snapshot.totals.steps)}: `), happened + unseen];
}

/** Ranges at one scale on both axes, which fill the chart and hold all the points. */
function mapRanges(chart, points) {
  const [width, height] = [chart.clientWidth, MAP_HEIGHT - 60];
  const [xs, ys] = ["x", "y"].map((axis) => points.map((spot) => spot[axis]))
    .map((values) => [Math.min(...values), Math.max(...values)]);
  const unitsPerPixel = 1.1 * Math.max((xs[1] - xs[0]) / width, (ys[1] - ys[0]) / height) || 1 / height;
  const around = ([low, high], pixels) => [-1, 1].map((side) => (low + high + side * pixels * unitsPerPixel) / 2);
  return { x: around(xs, width), y: around(ys, height) };
}

function drawMap(chart, { snapshot, steps, cited, places }, current, view) {
  const { query, nearest_found: nearest } = snapshot;
  const reach = query.radius ?? nearest.distance;
  const distances = steps.map((step) => Math.hypot(step.x - query.x, step.y - query.y)).sort((a, b) => a - b);
  const near = Math.max(1.5 * reach, distances[Math.floor(distances.length / 3)]);
  const corners = [-near, near].map((offset) => ({ x: query.x + offset, y: query.y + offset }));
  const ranges = mapRanges(chart, view === "near" ? [...corners, current] : [query, ...places, ...steps]);
  const inView = (spot) => ["x", "y"].every((axis) => ranges[axis][0] <= spot[axis] && spot[axis] <= ranges[axis][1]);
  const dots = (name, spots, marker, extra) => ({
    name, mode: "markers", x: spots.map(({ x }) => x), y: spots.map(({ y }) => y), marker, hoverinfo: "text",
    hovertext: spots.map((spot) => spot.hover ?? name), ...extra,
  });
  const soFar = (action) => steps.slice(0, current.number).filter((step) => step.action === action);
  const traces = [
    dots("Places", places.filter(inView), { size: 4, color: colour("edge") }),
    dots("Visited", soFar("visit"), { size: 7, color: colour("blue") }),
    dots("Pruned", soFar("prune"), { size: 8, symbol: "x-thin", line: { width: 1.5, color: colour("ink") } }),
    dots("Cited", cited, { size: 14, symbol: "diamond-open", color: colour("orange"), line: { width: 2 } }, {
      mode: "markers+text", text: cited.map((step) => step.number), textposition: "top right",
      textfont: { color: colour("orange"), weight: 700 },
    }),
    dots("Query", [query], { size: 14, symbol: "star", color: colour("red"), line: { width: 1, color: colour("card") } }),
    dots("This step", [current], { size: 22, symbol: "circle-open", color: colour("ink"), line: { width: 2 } }),
  ];
  const circle = {
    type: "circle", x0: query.x - reach, x1: query.x + reach, y0: query.y - reach, y1: query.y + reach,
    line: { color: colour("red"), width: 1.5 }, fillcolor: `${colour("red")}0d`, layer: "below",
  };
  const axis = (range) => ({
    range, fixedrange: true, showgrid: false, zeroline: false, showticklabels: false,
    showline: true, mirror: true, linecolor: colour("rule"),
  });
  return draw(chart, traces, {
    height: MAP_HEIGHT,
    margin: { l: 1, r: 1, t: 28, b: 1 },
    legend: { ...LEGEND, itemwidth: 30, font: { size: 11 } },
    xaxis: axis(ranges.x),
    yaxis: { ...axis(ranges.y), scaleanchor: "x" },
    shapes: [circle],
  });
}

function searchFacts({ query, totals, nearest_found: nearest }) {
  return factList([
    ["Comparisons", figure(totals.comparisons)],
    ["Pruned", figure(totals.pruned)],
    ["Businesses found", figure(totals.businesses_found)],
    ["Deepest visit", figure(totals.max_depth)],
    ["Query", `${query.x}, ${query.y}`],
    "radius" in query ? ["Radius (the circle)", `${query.radius}`] : ["Distance (the circle)", `${nearest.distance}`],
    ["Nearest found", nearest?.first_names.join("; ") ?? "Nothing"],
  ]);
}

async function searchEvidence(detail, shown) {
  const snapshot = JSON.parse(detail.snapshot);
  const locations = await unpackJson("locations");
  const places = locations.shown.map(([x, y, name, count]) => (
    { x, y, hover: plain(name) + (count > 1 ? ` and ${figure(count - 1)} more` : "") }
  ));
  const steps = detail.plot.steps.map(([action, depth, axis, x, y, distance, bound], at) => (
    { number: at + 1, action, depth, axis, x, y, distance, bound, hover: `Step ${at + 1}: ${action}` }
  ));
  const cited = citedSteps(shown).map((number) => steps[number - 1]).filter(Boolean);
  const buttons = cited.map(({ number }) => element("button", { type: "button", onclick: () => go(number) }, `◇ ${number}`));
  const { node, slots } = stamp("search", {
    facts: searchFacts(snapshot),
    cited: buttons.length ? ["Cited steps", ...buttons] : [],
    ticks: cited.map(({ number }) => (
      element("span", { style: `left: ${(100 * (number - 1)) / Math.max(steps.length - 1, 1)}%` }, "◆")
    )),
    limits: [
      steps.length < snapshot.totals.steps ? `This page holds the first ${some(steps.length, "step")}. ` : "",
      places.length < locations.total ? `The map shows ${figure(places.length)} of ${figure(locations.total)} locations.` : "",
    ],
  });

  function go(number) {
    slots.slider.value = number;
    const current = steps[slots.slider.value - 1];
    slots.step.replaceChildren(...describeStep(current, snapshot));
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", cited[at] === current));
    return drawMap(slots.chart, { snapshot, steps, cited, places }, current, slots.view.value);
  }
  slots.slider.max = steps.length;
  slots.slider.oninput = slots.view.onchange = () => go(slots.slider.value);
  slots.earlier.onclick = () => go(+slots.slider.value - 1);
  slots.later.onclick = () => go(+slots.slider.value + 1);
  const title = "radius" in snapshot.query ? "A radius search" : "A nearest search";
  return { node, title, draw: () => go(steps.length) };
}
