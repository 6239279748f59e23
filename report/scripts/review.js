// A reply's reviews, and on the served page the form that adds one.

const verdictWord = (passed) => (passed ? "pass" : "fail");

function reviewHistory({ reviews, passed: scorerPassed }) {
  const items = reviews.map(({ reviewer, passed, quality, note, source, time }) => stamp("past-review", {
    verdict: `${passed === scorerPassed ? "Upheld" : "Overruled"}: a ${verdictWord(passed)}`,
    about: [reviewer, `${time} UTC`, quality && `quality ${quality} of 5`, source === "queue" && "from the random queue"]
      .filter(Boolean).join(" · "),
    note: note ?? "",
  }).node);
  return items.length ? [stamp("history", { reviews: items }).node] : [];
}

/** `saved` is called once the server has stored the review. */
function reviewForm(reply, { call, passed }, { fromQueue, saved }) {
  const { node, slots } = stamp("review-form", {
    uphold: `Uphold the ${verdictWord(passed)}`,
    overrule: `Overrule: it ${passed ? "fails" : "passes"}`,
  });
  const { form, status } = slots;
  const lock = (locked) => form.querySelectorAll("button").forEach((button) => (button.disabled = locked));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const review = {
      run_id: reply.run.id,
      call_id: call,
      passed: event.submitter.value === "uphold" ? passed : !passed,
      quality: +form.elements.quality.value || null,
      note: form.elements.note.value,
      from_queue: fromQueue,
    };
    lock(true);
    try {
      await ask("reviews", {}, {
        method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(review),
      });
      reply.readerPassed = review.passed;
      form.reset();
      await saved();
      status.replaceChildren(mark(true, "Saved"));
    } catch (error) {
      status.replaceChildren(mark(false, error.message));
      status.scrollIntoView({ block: "nearest" });
    }
    lock(false);
  };
  return node;
}

function fillReview(panel, reply, detail, fromQueue) {
  const full = replyDetail(detail, reply);
  async function saved() {
    if (fromQueue) return navigate(address("queue", { run: reply.run.id }));
    const history = reviewHistory(replyDetail(await caseDetail(reply.item), reply));
    while (panel.lastElementChild.tagName !== "FORM") panel.lastElementChild.remove();
    panel.append(...history);
    panel.scrollIntoView({ block: "nearest" });
  }
  panel.append(...(served ? [reviewForm(reply, full, { fromQueue, saved })] : []), ...reviewHistory(full));
}

async function showReviews(page) {
  // The server's own template, which has escaped whatever it quotes.
  if (served) page.innerHTML = await (await ask("figures")).text();
}

/** Sends the reader on to the queue's next reply, or to the figures when none is left. */
async function followQueue(runId) {
  const { next, done, total } = await (await ask("queue", { run: runId })).json();
  const query = next && { run: runId, case: next.case, repeat: next.repeat, queue: `${done + 1}-${total}` };
  location.replace(next ? address("case", query) : address("reviews"));
}
