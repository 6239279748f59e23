// The two lists: replies under filters, and the cases on which two runs disagree.

const ROWS_PER_PAGE = 50;
const REVIEW_FILTERS = new Map([
  ["none", (reply) => reply.readerPassed === null],
  ["reviewed", (reply) => reply.readerPassed !== null],
  ["upheld", (reply) => reply.readerPassed === reply.passed],
  ["overruled", (reply) => reply.readerPassed === !reply.passed],
]);

function caseLabels({ suite, edge, labels }, show = ([, value]) => value) {
  const values = Object.entries(labels ?? {}).filter(([, value]) => value !== "edge").map(show);
  return [suite, ...(edge ? ["edge case"] : []), ...values].map(words).join(" · ");
}

/** An entry of a list is the replies that its page shows: here one, and for a disagreement two. */
function filteredReplies({ run, verdict, check, review, find }) {
  const sought = words(find ?? "").trim().toLowerCase();
  const reviewed = REVIEW_FILTERS.get(review) ?? (() => true);
  return index.cases
    .filter((item) => !sought || `${words(item.id)} ${caseLabels(item)}`.toLowerCase().includes(sought))
    .flatMap((item) => item.replies)
    .filter((reply) => (!run || reply.run.id === run)
      && (!verdict || verdictWord(reply.passed) === verdict)
      && (!check || reply.failed.includes(check))
      && reviewed(reply))
    .map((reply) => [reply]);
}

/** For each case on which one run passed a greater share, a pass of that run and a fail of the other. */
function disagreements({ run, other }) {
  return index.cases.flatMap((item) => {
    const sides = [run, other].map((id) => item.replies.filter((reply) => reply.run.id === id));
    if (sides.some((side) => !side.length)) return [];
    const shares = sides.map((side) => side.filter((reply) => reply.passed).length / side.length);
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

function runOptions(offered) {
  return [...suites.keys()]
    .map((suite) => element("optgroup", { label: titled(suite) },
      ...offered.filter((run) => run.suite === suite).map((run) => new Option(`${titled(suite)}: ${run.label}`, run.id))))
    .filter((group) => group.children.length);
}

function verdictCell(reply, remarks) {
  const review = reply.readerPassed !== null && `${reply.readerPassed === reply.passed ? "upheld" : "overruled"} in review`;
  const remark = [...remarks, reply.failed.map(words).join(", "), review].filter(Boolean).join(" · ");
  return stamp("remarked", { text: verdictMark(reply.passed), remark }).node;
}

function listRow(entry, from) {
  const [reply, beside] = entry;
  const repeated = reply.item.replies.some((other) => other.repeat > 1);
  const { node, slots } = stamp("row", {
    case: reply.item.id,
    labels: caseLabels(reply.item),
    first: beside
      ? verdictCell(reply, [reply.run.label])
      : stamp("remarked", { text: reply.run.label, remark: repeated ? `repeat ${reply.repeat}` : "" }).node,
    second: beside ? verdictCell(beside, [beside.run.label]) : verdictCell(reply, []),
  });
  slots.link.href = caseAddress(entry, from);
  return node;
}

function showList(page, name, query, describe) {
  const slots = slotsOf(page);
  const form = page.querySelector("form");
  for (const control of form.elements) control.value = query[control.name] ?? "";
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    history.replaceState(null, "", address(name, Object.fromEntries(new FormData(form))));
    route({ stay: true });
  };
  const entries = LISTS.get(name)(query);
  const start = Math.max(+query.start || 0, 0);
  const shown = entries.slice(start, start + ROWS_PER_PAGE);
  const range = shown.length < entries.length ? `; showing ${figure(start + 1)} to ${figure(start + shown.length)}` : "";
  slots.count.textContent = describe(entries.length) + range;
  slots.rows.replaceChildren(...shown.map((entry) => listRow(entry, address(name, query))));
  point(slots.previous, start > 0 && address(name, { ...query, start: start - ROWS_PER_PAGE }));
  point(slots.next, start + ROWS_PER_PAGE < entries.length && address(name, { ...query, start: start + ROWS_PER_PAGE }));
}

function showReplies(page, query) {
  const { run, check } = page.querySelector("form").elements;
  if (!run.length) {
    const failed = [...new Set(replies.flatMap((reply) => reply.failed))].sort();
    run.append(new Option("All runs", ""), ...runOptions([...runs.values()]));
    check.append(new Option("Any or none", ""), ...failed.map((name) => new Option(titled(name), name)));
  }
  showList(page, "replies", query, (count) => (count ? some(count, "reply", "replies") : "No reply matches."));
}

function showDisagreements(page, query) {
  const { run, other } = page.querySelector("form").elements;
  const rivals = (first) => [...runs.values()].filter((second) => second.suite === first?.suite && second !== first);
  const pairable = [...runs.values()].filter((first) => rivals(first).length);
  const first = pairable.find(({ id }) => id === query.run) ?? pairable[0];
  const second = rivals(first).find(({ id }) => id === query.other) ?? rivals(first)[0];
  run.replaceChildren(...runOptions(pairable));
  other.replaceChildren(...runOptions(rivals(first)));
  showList(page, "disagreements", { ...query, run: first?.id, other: second?.id }, (count) => {
    if (!first) return "This needs two runs on one set.";
    return count ? `They disagree on ${some(count, "case")}` : "They agree on every case that both have graded.";
  });
}
