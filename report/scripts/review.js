// A reply's reviews, and on the served page the form that adds one.

const NOTE_PAUSE_MS = 2_000;
const BLANK_REVIEW = { passed: null, quality: null, note: "", marks: [] };

const isOwnVerdict = (review) => review.standing && review.source !== "settled";
const sameSpot = (a, b) => ["field", "start", "end", "check"].every((key) => a[key] === b[key]);
const describeMark = ({ kind, text }) => `${kind === "missed" ? "Missed error" : "Rejected finding"}: “${text}”`;

function pastReview({ reviewer: name, passed, quality, note, source, time, marks }, reply) {
  const stance = passed === reply.passed ? "as the scorer says" : `though the scorer ${reply.passed ? "passed" : "failed"} it`;
  return stamp("past-review", {
    verdict: `${name}${source === "settled" ? " settled it" : ""}: it ${passed ? "passes" : "fails"}, ${stance}`,
    about: joined(`${time} UTC`, quality && `quality ${quality} of 5`, source === "queue" && "from the random queue"),
    marks: marks.map((each) => element("small", {}, describeMark(each))),
    note,
  }).node;
}

function reviewHistory(reply, history, { passed, split }) {
  const stands = (review) => isOwnVerdict(review) || (review.standing && split);
  const earlier = history.filter((review) => !stands(review));
  const { node, slots } = stamp("history", {
    standing: history.filter(stands).map((review) => pastReview(review, reply)),
    summary: some(earlier.length, "earlier version"),
    earlier: earlier.map((review) => pastReview(review, reply)),
    dispute: passed === null ? "The reviewers disagree, and nobody has settled it." : "The reviewers disagreed, and it is settled.",
  });
  slots.summary.parentElement.hidden = !earlier.length;
  slots.dispute.parentElement.hidden = !split;
  if (server) {
    const settle = (ruling) => () => send(keepDraft(reply, { passed: ruling, settles: true }));
    slots.dispute.after(button("Settle: it passes", settle(true)), button("Settle: it fails", settle(false)));
  }
  return node;
}

function saveStatus(review, draft, key) {
  if (failures.has(key)) return mark(false, `Not saved. ${failures.get(key)}`);
  if (!draft) return review.passed === null ? "" : mark(true, `Saved as ${reviewer}`);
  return review.passed === null ? "Draft. Uphold or overrule to save it." : "Saving…";
}

/** The form always shows this person's draft, or else their saved review. `decided` follows a saved verdict. */
function reviewForm(card, decided) {
  const { reply } = card;
  const { node, slots } = stamp("review-form", {
    uphold: `Uphold the ${verdictWord(reply.passed)}`,
    overrule: `Overrule: it ${reply.passed ? "fails" : "passes"}`,
  });
  const { note, quality } = slots.form.elements;
  const key = () => draftKey({ reviewer, call_id: reply.call });
  const saved = () => reviewsOf(reply)?.history.find((each) => isOwnVerdict(each) && each.reviewer === reviewer);
  const contentOf = (review) => Object.fromEntries(Object.keys(BLANK_REVIEW).map((name) => [name, review[name]]));
  const current = () => contentOf(readDraft(key())?.review ?? saved() ?? BLANK_REVIEW);
  const sendDraft = () => (readDraft(key()) ? send(readDraft(key())) : saves);

  function edit(change) {
    const content = { ...current(), ...change };
    const draft = keepDraft(reply, content);
    if (JSON.stringify(content) === JSON.stringify(BLANK_REVIEW)) dropDraft(draft);
  }
  function save(change) {
    edit(change);
    return sendDraft();
  }
  async function decide(passed) {
    // A review made from a list is stored again in the queue, so that the queue counts it.
    const unchanged = passed === current().passed && (readDraft(key()) || !decided || saved().source === "queue");
    await (unchanged ? sendDraft() : save({ passed }));
    decided?.();
  }
  function toggleMark(chosen) {
    const others = current().marks.filter((each) => each.kind !== chosen.kind || !sameSpot(each, chosen));
    save({ marks: others.length < current().marks.length ? others : [...others, chosen] });
  }

  let pause;
  slots.form.onsubmit = (event) => event.preventDefault();
  slots.form.querySelector("fieldset").onchange = () => save({ quality: +quality.value || null });
  note.oninput = () => {
    edit({ note: note.value });
    clearTimeout(pause);
    pause = setTimeout(sendDraft, NOTE_PAUSE_MS);
  };
  note.onchange = sendDraft;
  slots.uphold.parentElement.onclick = () => decide(reply.passed);
  slots.overrule.parentElement.onclick = () => decide(!reply.passed);
  // Pressing a button would otherwise clear the selection that it is to mark.
  slots.miss.onmousedown = (event) => event.preventDefault();
  slots.miss.onclick = () => {
    const span = selectedSpan(slots.form.closest(".reply"));
    if (span) toggleMark({ kind: "missed", check: "", ...span });
    else slots.status.replaceChildren("First select the wrong words in the reply.");
  };
  const rejecters = card.findings.map(({ finding: { field, start, end, check, claimed }, slots: { reject } }) => {
    const rejection = { kind: "rejected", field, start, end, check, text: claimed ?? "" };
    Object.assign(reject, { hidden: false, onclick: () => toggleMark(rejection) });
    return [reject, rejection];
  });

  function update() {
    const review = current();
    slots.form.closest(".reply").dataset.draft = key();
    quality.value = review.quality ?? 0;
    if (note.value !== review.note) note.value = review.note;
    slots.uphold.parentElement.ariaPressed = review.passed === reply.passed;
    slots.overrule.parentElement.ariaPressed = review.passed === !reply.passed;
    for (const [control, rejection] of rejecters) control.ariaPressed = review.marks.some((each) => sameSpot(each, rejection));
    slots.marks.replaceChildren(...review.marks.map((each) => (
      element("li", {}, describeMark(each), " ", button("Remove", () => toggleMark(each), "small"))
    )));
    slots.status.replaceChildren(saveStatus(review, readDraft(key()), key()));
    return { marks: review.marks, isSaved: Boolean(saved()), isPending: Boolean(readDraft(key())) };
  }
  return { node, update };
}

/** Gives a function that brings the panel up to date. In the queue, others' reviews are hidden until one's own is in. */
function reviewPanel(card, decided) {
  const form = server && reviewForm(card, decided);
  const past = element("div");
  card.slots.review.append(...(form ? [form.node] : []), past);
  let drawn;
  return () => {
    const own = form?.update();
    const entry = reviewsOf(card.reply);
    const history = decided && !own.isSaved ? [] : entry?.history ?? [];
    const others = history.filter((review) => isOwnVerdict(review) && review.reviewer !== reviewer);
    const marks = [...others.flatMap((review) => review.marks), ...(own?.marks ?? [])];
    card.showMissed(marks.filter(({ kind }) => kind === "missed"));
    for (const { finding, slots } of card.findings) {
      slots.kind.closest("li").classList.toggle("rejected", marks.some((each) => sameSpot(each, finding)));
    }
    if (drawn !== JSON.stringify(history)) past.replaceChildren(history.length ? reviewHistory(card.reply, history, entry) : "");
    drawn = JSON.stringify(history);
    card.slots.review.hidden = !form && !history.length;
    return own;
  };
}

async function showReviews(page) {
  if (!server) return;
  await allSaved();
  // The server's own template, which has escaped whatever it quotes.
  page.innerHTML = await (await ask("/api/figures")).text();
}

/** The address of the queue's next reply, or of the figures when none is left, and the case that it shows. */
async function nextInQueue(runId) {
  await allSaved();
  const turn = await (await ask("/api/queue", { run_id: runId, reviewer })).json();
  if (turn.case === null) return { href: address("reviews") };
  const queue = `${Math.min(turn.done + 1, turn.total)}-${turn.total}`;
  return { href: address("case", { run: runId, case: turn.case, repeat: turn.repeat, queue }), item: await loadCase(runId, turn.case) };
}
