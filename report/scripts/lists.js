// The two lists: replies under filters, and the cases on which two runs disagree.

const ROWS_PER_PAGE = 50;
const REVIEW_FILTERS = new Map([
  ["none", (reply) => !reviewsOf(reply)],
  ["reviewed", (reply) => reviewsOf(reply)],
  ["upheld", (reply) => reviewsOf(reply)?.passed === reply.passed],
  ["overruled", (reply) => reviewsOf(reply)?.passed === !reply.passed],
  ["disputed", (reply) => reviewsOf(reply)?.passed === null],
]);

function caseLabels({ suite, edge, labels }, show = ([, value]) => value) {
  const values = Object.entries(labels ?? {}).filter(([, value]) => value !== "edge").map(show);
  return [suite, ...(edge ? ["edge case"] : []), ...values].map(words).join(" · ");
}

const dateForms = once((date) => {
  const [day, month, year] = longDate(date).split(" ");
  return [date, `${day} ${month} ${year}`, `${day} ${month.slice(0, 3)} ${year}`, `${month} ${day}, ${year}`].join(" · ");
});

function mentions(reply, sought) {
  const { item, logged } = reply;
  const dates = [...item.dates, logged?.time?.slice(0, 10)].filter(Boolean).map(dateForms);
  reply.searched ??= words(joined(item.id, logged?.id, caseLabels(item), loggedRemark(reply), ...dates)).toLowerCase();
  return reply.searched.split(sought).slice(0, -1)
    // 9 July must not find 29 July.
    .some((before) => !(/^\d+ /.test(sought) && /\d$/.test(before)));
}

/**
 * An entry of a list is the replies that its page shows: here one, and for a disagreement two.
 * The reply whose key is `kept` stays in the list even if a review has just taken it out of the filter.
 */
function filteredReplies({ run, verdict, check, review, find }, kept) {
  const sought = words(find ?? "").trim().toLowerCase();
  const isWanted = REVIEW_FILTERS.get(review) ?? (() => true);
  const chosen = run && runNamed(run);
  // A reply that a run kept from an earlier one would be listed twice, so "All" means the current runs.
  return cases
    .flatMap((item) => item.replies)
    .filter((reply) => (chosen ? reply.run === chosen : reply.run.current || (review && reviewsOf(reply)))
      && (!verdict || verdictWord(reply.passed) === verdict)
      && (!check || reply.failed.includes(check))
      && (!sought || mentions(reply, sought))
      && (isWanted(reply) || replyKey(reply) === kept))
    .map((reply) => [reply]);
}

const repeatsOf = ({ item, run }) => item.replies.filter((reply) => reply.run === run);
const passesOf = (replies) => replies.filter((reply) => reply.passed).length;

/** For each case on which one run passed a greater share, a pass of that run and a fail of the other. */
function disagreements({ run, other }) {
  return cases.flatMap((item) => {
    const sides = [run, other].map((id) => item.replies.filter((reply) => reply.run.id === id));
    if (sides.some((side) => !side.length)) return [];
    const shares = sides.map((side) => passesOf(side) / side.length);
    if (shares[0] === shares[1]) return [];
    return [sides.map((side, at) => side.find((reply) => reply.passed === shares[at] > shares[1 - at]))];
  });
}

const LISTS = new Map([["replies", filteredReplies], ["disagreements", disagreements]]);

/** The address of a case page, which remembers the list that it was opened from. */
function caseAddress([reply, beside], from) {
  return address("case", {
    run: reply.run.id, case: reply.item.id, repeat: reply.repeat,
    beside: beside?.run.id, besideRepeat: beside?.repeat, from,
  });
}

/** Replacing the options of an open menu would close it, so they change only when they must. */
function offer(select, choices) {
  if (select.dataset.choices === JSON.stringify(choices)) return;
  select.dataset.choices = JSON.stringify(choices);
  select.replaceChildren(...choices.map(([value, text]) => new Option(harmless(text), value)));
}

const runChoices = (offered) => offered.map((run) => [run.id, `${titled(run.suite)}: ${run.label}`]);

function reviewRemark(reply) {
  const passed = reviewsOf(reply)?.passed;
  if (passed === undefined) return "";
  return passed === null ? "disputed in review" : `${passed === reply.passed ? "upheld" : "overruled"} in review`;
}

function verdictCell(reply) {
  const remark = joined(reply.failed.map(words).join(", "), reviewRemark(reply));
  return stamp("remarked", { text: verdictMark(reply.passed), remark }).node;
}

function sideCell(reply) {
  const repeats = repeatsOf(reply);
  const passes = passesOf(repeats);
  const tally = element("span", { className: { 0: "wrong", [repeats.length]: "right" }[passes] ?? "mixed" }, `${passes} of ${repeats.length} passed`);
  const failed = [...new Set(repeats.flatMap((each) => each.failed))].map(words).join(", ");
  const remark = joined(reply.run.label, failed, reviewRemark(reply));
  return stamp("remarked", { text: repeats.length > 1 ? tally : verdictMark(reply.passed), remark }).node;
}

function listRow(entry, from) {
  const [reply, beside] = entry;
  const { item } = reply;
  const remark = joined(repeatsOf(reply).length > 1 && `repeat ${reply.repeat}`, loggedRemark(reply));
  const { node, slots } = stamp("row", {
    case: caseName(reply),
    labels: joined(caseLabels(item), item.dates.length === 1 && longDate(item.dates[0])),
    first: beside ? sideCell(reply) : stamp("remarked", { text: reply.run.label, remark }).node,
    second: beside ? sideCell(beside) : verdictCell(reply),
  });
  slots.link.href = caseAddress(entry, from);
  return node;
}

/** Says so when the report holds only some of these runs' replies. */
function showLimit(notice, shownRuns) {
  const [listed, graded] = ["listed", "graded"].map((key) => shownRuns.reduce((sum, run) => sum + run[key], 0));
  notice.hidden = listed >= graded;
  slotsOf(notice).held.textContent = `${figure(listed)} of ${figure(graded)}`;
}

function showList(page, name, query, describe) {
  const slots = slotsOf(page);
  const form = page.querySelector("form");
  for (const control of form.elements) {
    if (control.value !== (query[control.name] ?? "")) control.value = query[control.name] ?? "";
  }
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = ({ target }) => {
    const chosen = Object.fromEntries(new FormData(form));
    // The second run must come from the first one's suite.
    if (target.name === "run" && chosen.other && !areRivals(runs.get(chosen.run), runs.get(chosen.other))) delete chosen.other;
    history.replaceState(null, "", address(name, chosen));
    route({ stay: true });
  };
  const entries = LISTS.get(name)(query);
  const asked = Math.min(Math.floor(+query.start || 0), entries.length - 1);
  const start = Math.max(asked - (asked % ROWS_PER_PAGE), 0);
  const shown = entries.slice(start, start + ROWS_PER_PAGE);
  const range = shown.length < entries.length ? `; showing ${figure(start + 1)} to ${figure(start + shown.length)}` : "";
  slots.count.textContent = describe(entries.length) + range;
  slots.rows.replaceChildren(...shown.map((entry) => listRow(entry, address(name, query))));
  point(slots.previous, start > 0 && address(name, { ...query, start: start - ROWS_PER_PAGE }));
  point(slots.next, start + ROWS_PER_PAGE < entries.length && address(name, { ...query, start: start + ROWS_PER_PAGE }));
  const named = [query.run, query.other].filter(Boolean).map(runNamed);
  showLimit(slots.limit, named.length ? named : [...runs.values()].filter((run) => run.current));
}

function showReplies(page, query) {
  const { run, check } = page.querySelector("form").elements;
  const failed = new Set(cases.flatMap((item) => item.replies.flatMap((reply) => reply.failed)));
  if (query.check) failed.add(query.check);
  offer(run, [["", "All current runs"], ...runChoices([...runs.values()])]);
  offer(check, [["", "Any or none"], ...[...failed].sort().map((name) => [name, titled(name)])]);
  showList(page, "replies", query, (count) => (count ? some(count, "reply", "replies") : "No reply matches."));
}

const areRivals = (first, second) => first !== second && first?.suite === second.suite;

function showDisagreements(page, query) {
  const { run, other } = page.querySelector("form").elements;
  const rivals = (first) => [...runs.values()].filter((second) => areRivals(first, second));
  const pairable = [...runs.values()].filter((first) => rivals(first).length);
  const first = query.run ? runNamed(query.run) : pairable[0];
  const second = query.other ? runNamed(query.other) : rivals(first)[0];
  if (second && !areRivals(first, second)) throw new Error("Side by side needs two different runs of one suite.");
  offer(run, runChoices(pairable));
  offer(other, runChoices(rivals(first)));
  const shared = cases.some((item) => [first, second].every((side) => item.replies.some((reply) => reply.run === side)));
  showList(page, "disagreements", { ...query, run: first?.id, other: second?.id }, (count) => {
    if (!second) return "This needs two runs of one suite.";
    if (!shared) return "These runs have no case in common here, so there is nothing to put side by side.";
    return count ? `They disagree on ${some(count, "case")}` : "They agree on every case that both have graded.";
  });
}
