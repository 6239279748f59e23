// Keeping a reviewer's work. Each change becomes a draft in the browser at once, and stays there until the
// server has stored it. A draft with no verdict waits for one.

const STORAGE = `explain-eval ${server?.home}`;
const NAME_KEY = `${STORAGE} name ${server?.reviewer}`;
const DRAFT_KEYS = `${STORAGE} draft `;

let reviewer = server && (localStorage.getItem(NAME_KEY) ?? server.reviewer);
// Saves go one at a time, so that they are stored in the order in which they were made.
let saves = Promise.resolve();
const sending = new Set();
const failures = new Map();

const draftKey = ({ reviewer: name, call_id: call, settles }) => DRAFT_KEYS + JSON.stringify([name, call, Boolean(settles)]);
const readDraft = (key) => JSON.parse(localStorage.getItem(key));
const announce = () => dispatchEvent(new Event("reviewschange"));

function allDrafts() {
  return Object.keys(localStorage).filter((key) => key.startsWith(DRAFT_KEYS)).map(readDraft);
}

function keepDraft(reply, content) {
  const review = { ...content, review_id: crypto.randomUUID(), run_id: reply.run.id, call_id: reply.call, reviewer };
  const draft = { review, case: caseName(reply), href: caseAddress([reply]) };
  localStorage.setItem(draftKey(review), JSON.stringify(draft));
  announce();
  return draft;
}

function dropDraft({ review }) {
  localStorage.removeItem(draftKey(review));
  failures.delete(draftKey(review));
  announce();
}

async function fetchReviews() {
  setReviews(await (await ask("/api/history")).json());
}

/** Sends a draft, if it has a verdict and is not already on its way. */
function send(draft) {
  const { review } = draft;
  if (review.passed === null || sending.has(review.review_id)) return saves;
  const key = draftKey(review);
  sending.add(review.review_id);
  saves = saves.then(async () => {
    try {
      await ask("/api/reviews", review);
      await fetchReviews();
      failures.delete(key);
      if (readDraft(key)?.review.review_id === review.review_id) localStorage.removeItem(key);
    } catch (error) {
      failures.set(key, error.message);
    }
    sending.delete(review.review_id);
    announce();
  });
  announce();
  return saves;
}

async function allSaved() {
  while (sending.size) await saves;
}

const sendAll = () => Promise.all(allDrafts().map(send));

/** Names, on whichever page is open, each review that failed to save and each draft that was left behind. */
function showUnsaved() {
  const here = [...document.querySelectorAll("#page-case:not([hidden]) .reply")].map((card) => card.dataset.draft);
  const items = allDrafts().flatMap((draft) => {
    const key = draftKey(draft.review);
    const failure = failures.get(key);
    if (!failure && (draft.review.passed !== null || here.includes(key))) return [];
    const { node, slots } = stamp("unsaved", {
      link: `${draft.review.reviewer === reviewer ? "Your" : `${draft.review.reviewer}'s`} review of case ${draft.case}`,
      why: failure ? `is not saved. ${failure}` : "is kept as a draft until you give it a verdict.",
    });
    slots.link.href = draft.href;
    slots.retry.hidden = !failure;
    slots.retry.onclick = () => send(draft);
    slots.discard.onclick = () => dropDraft(draft);
    node.firstElementChild.classList.toggle("wrong", Boolean(failure));
    return [node];
  });
  document.getElementById("unsaved-reviews").replaceChildren(...items);
}

function startSaving() {
  const input = document.getElementById("reviewer");
  Object.assign(input, { value: reviewer, maxLength: server.mostNameCharacters });
  input.onchange = () => {
    input.value = reviewer = input.value.trim() || server.reviewer;
    localStorage.setItem(NAME_KEY, reviewer);
    // The reply on show was handed to the person who had the old name.
    const { query } = parseAddress(location.hash);
    if (query.queue) location.replace(address("queue", { run: query.run }));
    announce();
  };
  addEventListener("reviewschange", showUnsaved);
  addEventListener("storage", announce);
  addEventListener("hashchange", sendAll);
  addEventListener("beforeunload", (event) => {
    if (allDrafts().some(({ review }) => review.passed !== null)) event.preventDefault();
  });
  sendAll();
}
