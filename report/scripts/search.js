// The evidence for a search case: its totals, and a way to step through the trace on the map.

/** The steps that the shown replies cite, whether or not they exist. */
function citedSteps(shown) {
  const cited = shown.flatMap((reply) => reply.fields).filter(({ path }) => /^key_steps\.\d+\.step$/.test(path)).map(({ text }) => +text);
  return [...new Set(cited)].sort((a, b) => a - b);
}

function describeStep({ number, action, depth, axis, distance, bound }, snapshot) {
  // Both figures are rounded, so a gap that is only just the greater can look the same.
  const exceeds = distance === bound ? "is more than the bound, by too little to show here" : `is more than the bound, ${bound}`;
  const happened = action === "visit"
    ? `visit a node at depth ${depth}, at a distance of ${distance}. The bound is ${bound}.`
    : `prune at depth ${depth}. The gap along ${axis}, ${distance}, ${exceeds}.`;
  const unseen = number > snapshot.trace.steps_sent ? " The model was not sent this step." : "";
  return [element("b", {}, `Step ${figure(number)} of ${figure(snapshot.totals.steps)}: `), happened + unseen];
}

function searchFacts({ query, totals, nearest_found: nearest }) {
  return factList([
    ["Comparisons", figure(totals.comparisons)],
    ["Pruned", figure(totals.pruned)],
    ["Businesses found", figure(totals.businesses_found)],
    ["Deepest visit", figure(totals.max_depth)],
    "radius" in query ? ["Radius (the circle)", `${query.radius}`] : ["Distance (the circle)", `${nearest.distance}`],
    ["Query", `${query.x}, ${query.y}`],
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
  const buttons = cited.map(({ number }) => button(`◇ ${number}`, () => go(number)));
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
    buttons.forEach((each, at) => each.setAttribute("aria-pressed", cited[at] === current));
    return keepDrawn(slots.chart, () => drawMap(slots.chart, { snapshot, steps, cited, places }, current));
  }
  slots.slider.max = steps.length;
  slots.slider.oninput = () => go(slots.slider.value);
  slots.earlier.onclick = () => go(+slots.slider.value - 1);
  slots.later.onclick = () => go(+slots.slider.value + 1);
  const title = "radius" in snapshot.query ? "A radius search" : "A nearest search";
  return { node, title, draw: () => go(steps.length) };
}
