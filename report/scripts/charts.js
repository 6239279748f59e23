// Drawing with Plotly, the overview's charts, and the chart of a series.

const pageStyle = getComputedStyle(document.body);
const colour = (name) => pageStyle.getPropertyValue(`--${name}`);
const AXIS = { gridcolor: colour("rule"), zeroline: false, fixedrange: true, automargin: true, ticklabelstandoff: 5 };
const LEGEND = { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false };

// The page's policy lets this script run because it names the script's hash.
const loadPlotly = once(async () => document.head.append(element("script", {}, await unpack("plotly"))));

/** Plotly reads tags in labels, and fills %{...} in hover text. */
const plain = (text) => harmless(text).replace(/[&<>%$]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A table has each name in full. In a chart a long one keeps its end, which is where models differ. */
function fitted(label, pixels) {
  const room = Math.floor(pixels / 8);
  return plain(label.length > room ? `${label.slice(0, room / 3)}…${label.slice((-room * 2) / 3)}` : label);
}

const drawings = new WeakMap();
const resizes = new ResizeObserver((changes) => {
  for (const { target: chart } of changes) {
    if (!chart.isConnected) resizes.unobserve(chart);
    else if (chart.clientWidth && chart.clientWidth !== chart.layout?.width) drawings.get(chart)();
  }
});

/** Draws now, and again whenever the chart's width changes: a layout may depend on it. */
function keepDrawn(chart, drawing) {
  drawings.set(chart, drawing);
  resizes.observe(chart);
  return drawing();
}

async function draw(chart, traces, layout) {
  await loadPlotly();
  if (!chart.clientWidth) return;
  await Plotly.react(chart, traces, {
    font: { family: pageStyle.fontFamily, size: 12, color: colour("quiet") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("edge"), font: { color: colour("ink") } },
    legend: LEGEND,
    dragmode: false,
    ...layout,
    width: chart.clientWidth,
  }, { displayModeBar: false, showTips: false });
}

function intervalBars(rates) {
  return {
    type: "data",
    array: rates.map(([rate, , high]) => high - rate),
    arrayminus: rates.map(([rate, low]) => rate - low),
  };
}

function drawRates(chart, lines) {
  const split = lines.some((line) => line.typical);
  const series = [
    { key: "all", name: "All cases", symbol: "circle", color: colour("blue"), offset: 0 },
    { key: "typical", name: chart.dataset.typical, symbol: "diamond-open", color: colour("orange"), offset: 0.24 },
  ];
  const traces = series.map(({ key, name, symbol, color, offset }) => {
    const rates = lines.filter((line) => line[key]).map((line) => line[key]);
    return {
      name,
      mode: "markers",
      x: rates.map(([rate]) => rate),
      y: lines.flatMap((line, row) => (line[key] ? [row + offset] : [])),
      customdata: rates,
      error_x: { ...intervalBars(rates), color, thickness: 2, width: 0 },
      marker: { symbol, color, size: 11, line: { width: 2, color } },
      cliponaxis: false,
      hovertemplate: "%{x:.1%} (%{customdata[1]:.1%} to %{customdata[2]:.1%})<extra></extra>",
    };
  });
  const names = lines.map((line, row) => ({
    text: fitted(line.label, chart.clientWidth), x: 0, y: row, xanchor: "left", yanchor: "bottom", yshift: 6, showarrow: false,
    font: { size: 13, color: colour("ink") }, bgcolor: colour("paper"),
  }));
  return draw(chart, traces, {
    height: (split ? 70 : 50) * lines.length + (split ? 60 : 32),
    margin: { l: 10, r: 22, t: split ? 28 : 0, b: 28 },
    showlegend: split,
    xaxis: { ...AXIS, range: [-0.006, 1.006], dtick: 0.25, tickformat: ".0%" },
    yaxis: {
      ...AXIS, range: [lines.length - 0.5, -0.6], tickvals: lines.map((_, row) => row), showticklabels: false,
      gridcolor: colour("edge"), griddash: "1px,3px",
    },
    annotations: names,
  });
}

function drawHistory(chart, nights) {
  const COLOURS = ["blue", "orange", "green", "ink"].map(colour);
  const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "star"];
  const DASHES = ["solid", "dash", "dot"];
  const labels = [...new Set(nights.map((night) => night.label))];
  const place = (shown) => ({ x: shown.map((night) => night.time), y: shown.map((night) => night.rate[0]) });
  // Rates on different sets cannot be compared, so a line breaks where its set changed.
  const traces = labels.flatMap((label, nth) => {
    const own = nights.filter((night) => night.label === label);
    const color = COLOURS[nth % COLOURS.length];
    return [...new Set(own.map((night) => night.set))].map((set, part) => {
      const shown = own.filter((night) => night.set === set);
      const rates = shown.map((night) => night.rate);
      const few = own.length <= 45;
      return {
        ...place(shown),
        name: fitted(label, chart.clientWidth - 80),
        showlegend: part === 0,
        mode: "lines+markers",
        customdata: rates,
        line: { color, width: 1.5, dash: DASHES[nth % DASHES.length] },
        marker: { color, size: few ? 7 : 3, symbol: SYMBOLS[nth % SYMBOLS.length] },
        error_y: { ...intervalBars(rates), visible: few, color: `${color}55`, thickness: 1.5, width: 0 },
        hovertemplate: "%{x|%e %b %Y}: %{y:.1%} (%{customdata[1]:.1%} to %{customdata[2]:.1%})<extra></extra>",
      };
    });
  });
  const drops = {
    ...place(nights.filter((night) => night.status === "drop")),
    name: "Drop",
    mode: "markers",
    marker: { symbol: "x", size: 11, color: colour("red") },
    hoverinfo: "skip",
  };
  return draw(chart, drops.x.length ? [...traces, drops] : traces, {
    height: 260 + 10 * labels.length,
    margin: { l: 40, r: 10, t: 30, b: 30 },
    showlegend: true,
    xaxis: { ...AXIS, type: "date", showgrid: false, nticks: 6 },
    yaxis: { ...AXIS, range: [-0.03, 1.05], dtick: 0.25, tickformat: ".0%" },
  });
}

/** One column of a snapshot's table against its x values, with the `lit` points picked out. */
function drawSeries(chart, x, y, lit) {
  const dated = x.every((text) => /^\d{4}-\d\d-\d\d/.test(text));
  const trace = {
    x: dated ? x : x.map(plain),
    y,
    mode: "lines+markers",
    line: { color: colour("blue"), width: 2 },
    marker: { size: lit.map((on) => (on ? 11 : 5 * (x.length <= 60))), color: lit.map((on) => colour(on ? "orange" : "blue")), opacity: 1 },
    hovertemplate: "%{x}: %{y:,}<extra></extra>",
  };
  return draw(chart, [trace], {
    height: 190,
    margin: { l: 40, r: 16, t: 8, b: 24 },
    xaxis: { ...AXIS, type: dated ? "date" : "category", showgrid: false, nticks: 5, tickangle: 0 },
    yaxis: { ...AXIS, nticks: 5 },
  });
}

async function showOverview(page, query) {
  const drawers = { rates: drawRates, history: drawHistory };
  for (const chart of page.querySelectorAll("[data-chart]")) {
    await keepDrawn(chart, () => drawers[chart.dataset.chart](chart, JSON.parse(chart.dataset.series)));
  }
  [...page.querySelectorAll("[data-suite]")].find((suite) => suite.dataset.suite === query.suite)?.scrollIntoView();
}
