// A case page: the evidence, with one reply or two.

const EVIDENCE = new Map([["dispatch", dispatchEvidence], ["search", searchEvidence]]);

/** For a suite with no plot of its own. */
function snapshotEvidence(detail) {
  const text = detail.prompt ?? JSON.stringify(JSON.parse(detail.snapshot), null, 2);
  return { node: stamp("snapshot", { text }).node, draw() {} };
}

function parseAddress(hash) {
  const [page, search] = hash.slice(1).split("?");
  return { page, query: Object.fromEntries(new URLSearchParams(search)) };
}

/** The way back to the list that the page was opened from, and along it. */
function fillTrail(slots, shown, query) {
  if (query.queue) {
    const [place, total] = query.queue.split("-").map(Number);
    slots.back.append("← Reviews");
    slots.back.href = address("reviews");
    slots.place.append(`Random queue: ${figure(place)} of ${figure(total)}`);
    slots.previous.hidden = slots.next.hidden = true;
    return;
  }
  const from = parseAddress(query.from ?? "");
  const list = LISTS.has(from.page) ? from.page : "replies";
  const back = address(list, from.query);
  const entries = LISTS.get(list)(from.query);
  const at = entries.findIndex(([reply]) => reply === shown[0]);
  slots.back.append(list === "replies" ? "← Replies" : "← Side by side");
  slots.back.href = back;
  if (at >= 0) slots.place.append(`${figure(at + 1)} of ${figure(entries.length)}`);
  point(slots.previous, entries[at - 1] && caseAddress(entries[at - 1], back));
  point(slots.next, entries[at + 1] && caseAddress(entries[at + 1], back));
}

/** Links that put another run's reply beside this one, preferring a reply with the other verdict. */
function besideLinks(reply, from) {
  const others = reply.item.replies.filter((other) => other.run !== reply.run);
  return [...new Set(others.map((other) => other.run))].map((run) => {
    const own = others.filter((other) => other.run === run);
    const beside = own.find((other) => other.passed !== reply.passed) ?? own[0];
    const text = `Read beside ${run.label}, which ${beside.passed ? "passed" : "failed"}`;
    return element("a", { href: caseAddress([reply, beside], from) }, text);
  });
}

async function showCase(page, query, isCurrent) {
  for (const chart of page.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  page.replaceChildren();
  const reply = findReply(query.run, query.case, query.repeat);
  if (!reply) throw new Error(`That reply is not in this report.${served ? " Reload the page if it is new." : ""}`);
  const shown = [reply, findReply(query.beside, query.case, query.besideRepeat)].filter(Boolean);
  const { item } = reply;
  const detail = await caseDetail(item);
  const gather = (detail.plot && EVIDENCE.get(item.suite)) ?? snapshotEvidence;
  const evidence = await gather(detail, shown.map((each) => replyDetail(detail, each)));
  if (!isCurrent()) return;

  const cards = shown.map((each) => {
    const card = replyCard(each, detail);
    if (shown.length === 1 && !query.queue) card.slots.others.append(...besideLinks(each, query.from));
    fillReview(card.slots.review, each, detail, Boolean(query.queue));
    return card.node;
  });
  const { node, slots } = stamp("case", {
    title: [item.id, evidence.title].filter(Boolean).join(": "),
    subtitle: titled(caseLabels(item, (label) => label.join(": ")))
      + (suites.get(item.suite).generated ? " · generated data" : ""),
    evidence: evidence.node,
    replies: cards,
  });
  slots.layout.classList.toggle("paired", shown.length > 1);
  fillTrail(slots, shown, query);
  page.replaceChildren(node);
  await evidence.draw();
}
