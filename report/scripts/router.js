// Showing the page that the address names, and the keyboard's shortcuts.

const PAGES = new Map([
  ["overview", showOverview],
  ["replies", showReplies],
  ["disagreements", showDisagreements],
  ["case", showCase],
  ["reviews", showReviews],
]);
let visits = 0;

function navigate(hash) {
  location.hash = hash;
}

async function route({ stay = false } = {}) {
  const visit = ++visits;
  const { page: asked, query } = parseAddress(location.hash);
  const name = PAGES.has(asked) ? asked : "overview";
  const problem = document.getElementById("problem");
  problem.hidden = true;
  try {
    if (asked === "queue" && served) {
      // So that a second key press cannot review the same reply again.
      document.getElementById("page-case").hidden = true;
      return await followQueue(query.run);
    }
    for (const page of document.querySelectorAll("main > section")) page.hidden = page.id !== `page-${name}`;
    for (const link of document.querySelectorAll(".masthead nav a")) {
      link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    }
    if (!stay) scrollTo(0, 0);
    await PAGES.get(name)(document.getElementById(`page-${name}`), query, () => visit === visits);
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = false;
  }
}

/** A key works the control that has it as `data-key`: of two replies, only in the one that has the focus. */
function pressKey(event) {
  if (event.key === "Escape") return event.target.closest(".reply")?.focus({ preventScroll: true });
  const typing = event.target.matches("textarea, select, input[type=search]");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const controls = [...document.querySelectorAll("main > section:not([hidden]) [data-key]")]
    .filter((control) => control.dataset.key === event.key.toLowerCase());
  const control = controls.find((each) => controls.length === 1 || each.closest(".reply").contains(event.target));
  // A held key must not review reply after reply unread.
  if (!control || (event.repeat && control.form)) return;
  event.preventDefault();
  if (control.form) control.focus();
  control.click();
}

addEventListener("hashchange", () => route());
addEventListener("keydown", pressKey);
route();
