// The evidence for a dispatch case: the day's prices, blocks and state of charge.

const TRADES = [
  { key: "charging", name: "Charging", hue: "blue", hatch: "/" },
  { key: "selling", name: "Selling", hue: "orange", hatch: "." },
];

const hoursOf = (clock) => +clock.slice(0, 2) + clock.slice(3) / 60;
const clockOf = (minutes) => [minutes / 60, minutes % 60].map((n) => `${Math.floor(n)}`.padStart(2, "0")).join(":");

function blockShading({ key, name, hue, hatch }, snapshot) {
  const blocks = snapshot[key];
  return {
    type: "bar",
    name,
    x: blocks.map((block) => hoursOf(block.start)),
    width: blocks.map((block) => hoursOf(block.end) - hoursOf(block.start)),
    offset: 0,
    y: blocks.map(() => 1),
    marker: {
      line: { width: 0 },
      pattern: { shape: hatch, size: 7, solidity: 0.12, fgcolor: `${colour(hue)}66`, bgcolor: `${colour(hue)}1f` },
    },
    hoverinfo: "skip",
  };
}

function drawDay(chart, { prices, stored }, snapshot) {
  const minutes = [0, ...prices.map((_, interval) => (interval + 1) * snapshot.interval_minutes)];
  const line = { mode: "lines", x: minutes.map((minute) => minute / 60), text: minutes.map(clockOf) };
  const traces = [
    ...TRADES.map((trade) => blockShading(trade, snapshot)),
    {
      ...line, name: "Price", yaxis: "y2", y: [...prices, prices.at(-1)], showlegend: false,
      line: { shape: "hv", color: colour("ink"), width: 2 },
      hovertemplate: "%{y:,.2f} from %{text}<extra></extra>",
    },
    {
      ...line, name: "State of charge", yaxis: "y3", y: [0, ...stored], showlegend: false,
      line: { color: colour("green"), width: 2 }, fill: "tozeroy", fillcolor: `${colour("green")}22`,
      hovertemplate: "%{y:,.1f} MWh at %{text}<extra></extra>",
    },
  ];
  const ticks = [0, 6, 12, 18, 24];
  const top = [0.33, 1];
  const title = (text) => ({ text, font: { size: 12 }, standoff: 6 });
  return draw(chart, traces, {
    height: 390,
    margin: { l: 50, r: 18, t: 28, b: 24 },
    showlegend: true,
    barmode: "overlay",
    hovermode: "x",
    xaxis: { ...AXIS, anchor: "y3", range: [0, 24], tickvals: ticks, ticktext: ticks.map((hour) => clockOf(hour * 60)) },
    yaxis: { domain: top, range: [0, 1], visible: false, fixedrange: true },
    yaxis2: {
      ...AXIS, overlaying: "y", side: "left", zeroline: true, zerolinecolor: colour("edge"), tickmode: "auto",
      title: title(`Price, ${plain(snapshot.currency)}/MWh`),
    },
    yaxis3: { ...AXIS, domain: [0, 0.26], range: [0, snapshot.battery.capacity_mwh * 1.05], title: title("Stored, MWh") },
  });
}

function dispatchEvidence(detail) {
  const snapshot = JSON.parse(detail.snapshot);
  const { totals, prices, battery } = snapshot;
  const money = (amount) => `${figure(amount)} ${snapshot.currency}`;
  const extreme = ({ price, start }) => `${figure(price)} at ${start}`;
  const { node, slots } = stamp("dispatch", {
    facts: factList([
      ["Revenue", money(totals.revenue)],
      ["Net of O&M", money(totals.net_revenue)],
      ["Cycles", figure(totals.cycles) + (battery.cycle_limit === null ? "" : `, limit ${battery.cycle_limit}`)],
      ["Lowest price", extreme(prices.lowest)],
      ["Highest price", extreme(prices.highest)],
      ["Mean price", figure(prices.mean)],
      ["Bought", `${figure(totals.bought_mwh)} MWh`],
      ["Sold", `${figure(totals.sold_mwh)} MWh`],
      ["Fixed O&M", money(totals.fixed_om)],
      ["Each strategy", snapshot.comparison.map((each) => `${titled(each.strategy)}: ${money(each.revenue)}`).join("\n")],
    ]),
  });
  const day = longDate(snapshot.date);
  const drawing = () => drawDay(slots.chart, detail.plot, snapshot);
  const title = snapshot.region === "GENERATED" ? `${day}, generated prices` : `${day}, ${snapshot.region}`;
  return { node, title, draw: () => keepDrawn(slots.chart, drawing) };
}
