// Showing the page that the address names, keeping it current, and the keyboard's shortcuts.

const PAGES = new Map([
  ["overview", showOverview],
  ["replies", showReplies],
  ["disagreements", showDisagreements],
  ["case", showCase],
  ["reviews", showReviews],
]);
const POLL_MS = 2_000;
let visits = 0;
// The versions of the home that the lists and the overview were last filled from.
const seen = { lists: server?.versions, overview: server?.versions };

/** Takes the overview, the footer and the index from a fresh copy of the page. */
async function fetchResults() {
  const fresh = new DOMParser().parseFromString(await (await ask("/")).text(), "text/html");
  setIndex(JSON.parse(await unpack("index", fresh)));
  for (const part of ["#page-overview", "footer"]) document.querySelector(part).replaceChildren(...fresh.querySelector(part).childNodes);
  seen.overview = JSON.parse(fresh.body.dataset.server).versions;
}

/** Takes in what other people and other commands have stored. Says whether anything that is shown changed. */
async function catchUp(pageName) {
  const versions = await (await ask("/api/versions")).json();
  const isBehind = (part, kind) => seen[part][kind] !== versions[kind];
  const results = isBehind("overview", "results") || (pageName === "overview" && isBehind("overview", "reviews"));
  const reviews = results || isBehind("lists", "reviews");
  if (results) await fetchResults();
  // In turn with the saves, so that an older history cannot replace a newer one.
  if (reviews) await (saves = saves.then(fetchReviews).then(() => (seen.lists = versions), () => {}));
  return reviews;
}

async function poll() {
  const name = pageNamed(location.hash);
  // A server that is down is reported by whatever the reviewer next asks of it.
  const changed = !document.hidden && await catchUp(name).catch(() => false);
  if (changed && name === "case") announce();
  else if (changed && name === pageNamed(location.hash)) await route({ stay: true });
  setTimeout(poll, POLL_MS);
}

function pageNamed(hash) {
  const { page } = parseAddress(hash);
  return PAGES.has(page) || (server && page === "queue") ? page : "overview";
}

async function route({ stay = false } = {}) {
  const visit = ++visits;
  const isCurrent = () => visit === visits;
  const { query } = parseAddress(location.hash);
  const name = pageNamed(location.hash);
  const page = document.getElementById(`page-${name}`);
  showProblem(null);
  for (const section of document.querySelectorAll("main > section")) section.hidden = section !== page;
  for (const link of document.querySelectorAll(".masthead nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (!stay) scrollTo(0, 0);
  try {
    if (server && query.run && !runs.has(query.run)) await catchUp(name);
    if (name !== "queue") return await PAGES.get(name)(page, stay ? { ...query, suite: null } : query, isCurrent);
    fetchedAhead = await nextInQueue(query.run);
    if (isCurrent()) location.replace(fetchedAhead.href);
  } catch (error) {
    if (!isCurrent()) return;
    if (page) page.hidden = true;
    showProblem(error);
  } finally {
    if (server) showUnsaved();
  }
}

/** A key works the control that has it as `data-key`: of two replies, only in the active one. */
function pressKey(event) {
  if (event.key === "Escape") return event.target.closest(".reply")?.focus({ preventScroll: true });
  const typing = event.target.matches("textarea, select, input[type=search], input[type=text]");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...document.querySelectorAll("main > section:not([hidden]) [data-key]")]
    .find((each) => each.dataset.key === event.key.toLowerCase() && !each.closest(".reply:not(.active)"));
  // A held key must not review reply after reply unread.
  if (!control || (event.repeat && control.form)) return;
  event.preventDefault();
  if (control.matches("textarea")) control.focus();
  else control.click();
  // The form may lie below a long reply, and it is what says that the key was taken.
  if (control.matches(".decide *, fieldset *")) control.form.querySelector(".decide").scrollIntoView({ block: "nearest" });
}

addEventListener("reviewschange", () => updateCase());
addEventListener("hashchange", () => route());
addEventListener("keydown", pressKey);
if (server) {
  startSaving();
  setTimeout(poll, POLL_MS);
}
route();
