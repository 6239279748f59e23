// A case page: the evidence, with one reply or two.

const PLOTS = new Map([["dispatch", dispatchEvidence], ["search", searchEvidence]]);
const MOST_BESIDE_LINKS = 8;

// Brings the open case's review panels up to date.
let updateCase = () => {};
// The queue fetches its next case before it leaves the last, so that no key falls between the two.
let fetchedAhead;

/** The way back to the list that the page was opened from, and along it. */
function fillTrail(slots, shown, query) {
  const from = parseAddress(query.from ?? "");
  const list = LISTS.has(from.page) ? from.page : "replies";
  const filters = query.from || shown[0].run.current ? from.query : { run: query.run };
  const entries = LISTS.get(list)(filters, replyKey(shown[0]));
  const isHere = ([reply, beside]) => (beside ? reply.item.id === shown[0].item.id : replyKey(reply) === replyKey(shown[0]));
  const at = entries.findIndex(isHere);
  const back = address(list, { ...filters, start: Math.max(at - (at % ROWS_PER_PAGE), 0) });
  slots.back.append(list === "replies" ? "← Replies" : "← Side by side");
  slots.back.href = back;
  if (at >= 0) slots.place.append(`${figure(at + 1)} of ${figure(entries.length)}`);
  point(slots.previous, entries[at - 1] && caseAddress(entries[at - 1], back));
  point(slots.next, entries[at + 1] && caseAddress(entries[at + 1], back));
}

function fillQueueTrail(slots, query) {
  const [place, total] = query.queue.split("-").map(Number);
  slots.back.append("← Reviews");
  slots.back.href = address("reviews");
  slots.place.append(`Random queue: ${figure(place)} of ${figure(total)}`);
  slots.previous.hidden = true;
}

/** Links that put another run's reply beside this one, preferring a reply with the other verdict. */
function besideLinks(reply, from) {
  const others = Map.groupBy(reply.item.replies.filter((other) => other.run !== reply.run), (other) => other.run);
  return [...others].slice(0, MOST_BESIDE_LINKS).map(([run, own]) => {
    const beside = own.find((other) => other.passed !== reply.passed) ?? own[0];
    const result = own.length > 1 ? `passed ${passesOf(own)} of ${own.length}` : `${verdictWord(beside.passed)}ed`;
    return element("a", { href: caseAddress([reply, beside], from) }, `Read beside ${run.label}, which ${result}`);
  });
}

/** The tally of a run's repeats, with a link that swaps each one in for `reply`. */
function repeatLinks(reply, shown, from) {
  const repeats = repeatsOf(reply);
  const links = repeats.map((each) => element("a", {
    href: caseAddress(shown.map((other) => (other === reply ? each : other)), from),
    ariaCurrent: each === reply ? "page" : null,
    ariaLabel: `Repeat ${each.repeat}, ${verdictWord(each.passed)}ed`,
  }, mark(each.passed, each.repeat)));
  return repeats.length > 1 ? [`${passesOf(repeats)} of ${repeats.length} repeats passed`, ...links] : [];
}

function shownReplies(item, query) {
  const asked = [[query.run, query.repeat], ...(query.beside ? [[query.beside, query.besideRepeat]] : [])];
  return asked.map(([runId, repeat = 1]) => {
    const run = runNamed(runId);
    const reply = item.replies.find((each) => each.run === run && each.repeat === +repeat);
    if (!reply) throw new Error(`${run.label} has no graded repeat ${repeat} of case ${item.id}.`);
    return reply;
  });
}

/** Moves on, unless the reviewer has left, is writing a note, or has a change that is not yet saved. */
async function advanceQueue(runId, isCurrent, update) {
  const isReady = () => isCurrent() && !document.activeElement.matches("textarea") && !update().isPending;
  await allSaved();
  if (!isReady()) return;
  const next = await nextInQueue(runId);
  await allSaved();
  if (!isReady()) return;
  fetchedAhead = next;
  location.hash = next.href;
}

/** Of two replies, the review keys act on the one that was last clicked or tabbed into. */
function followFocus(cards) {
  const activate = (chosen) => cards.forEach((card) => card.classList.toggle("active", card === chosen));
  for (const card of cards) card.addEventListener("focusin", () => activate(card));
  activate(cards[0]);
}

async function showCase(page, query, isCurrent) {
  for (const chart of page.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  updateCase = () => {};
  page.replaceChildren();
  const item = (fetchedAhead?.href === location.hash && fetchedAhead.item) || await loadCase(query.run, query.case);
  fetchedAhead = null;
  const shown = shownReplies(item, query);
  const plot = item.plot && await PLOTS.get(item.suite)?.(item, shown);
  if (!isCurrent()) return;

  const inQueue = Boolean(server && query.queue);
  const cited = Object.values(shown[0].claims).flat().slice(0, MOST_CLAIMS_LISTED).flatMap(([, , , paths = []]) => paths);
  const data = dataEvidence(item, { folded: Boolean(plot), cited });
  const cards = shown.map((reply) => replyCard(reply, data));
  const advance = () => advanceQueue(query.run, isCurrent, panels[0]).catch(showProblem);
  const panels = cards.map((card) => reviewPanel(card, inQueue ? advance : null));
  for (const { reply, slots } of inQueue ? [] : cards) {
    slots.repeats.append(...repeatLinks(reply, shown, query.from));
    if (shown.length === 1) slots.others.append(...besideLinks(reply, query.from));
  }
  const { node, slots } = stamp("case", {
    title: [caseName(shown[0]), plot?.title].filter(Boolean).join(": "),
    subtitle: joined(titled(caseLabels(item, (label) => label.join(": "))), shown[0].run.set.generated && "generated data"),
    evidence: [plot?.node ?? [], data.node].flat(),
    replies: cards.map((card) => card.node),
  });
  slots.layout.classList.toggle("paired", shown.length > 1);
  if (inQueue) fillQueueTrail(slots, query);
  else fillTrail(slots, shown, query);
  page.replaceChildren(node);
  followFocus([...slots.replies.children]);
  updateCase = () => {
    const [own] = panels.map((update) => update());
    if (inQueue) point(slots.next, own.isSaved && address("queue", { run: query.run }));
  };
  announce();
  await Promise.all([plot?.draw(), data.light([])]);
}
