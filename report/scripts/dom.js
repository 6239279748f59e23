// Building the page. Strings enter it only through append(), which never reads them as HTML.

// These would reorder the text around them, and so show a figure that the scorer never saw.
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

/** One character stands in for each control, so that positions in the text still hold. */
const harmless = (child) => (typeof child === "string" ? child.replace(DIRECTION_CONTROLS, "\ufffd") : child);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.map(harmless));
  return made;
}

const button = (text, onclick, className = "") => element("button", { type: "button", onclick, className }, text);

function slotsOf(root) {
  return Object.fromEntries([...root.querySelectorAll("[data-slot]")].map((slot) => [slot.dataset.slot, slot]));
}

/** A copy of a template, with each named slot given a string, a node or a list of them. */
function stamp(templateId, contents = {}) {
  const node = document.getElementById(templateId).content.cloneNode(true);
  const slots = slotsOf(node);
  for (const [name, content] of Object.entries(contents)) {
    for (const child of [content].flat()) slots[name].append(harmless(child));
  }
  return { node, slots };
}

function address(page, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return `#${page}?${new URLSearchParams(given)}`;
}

function parseAddress(hash) {
  const [page, search] = hash.slice(1).split("?");
  return { page, query: Object.fromEntries(new URLSearchParams(search)) };
}

/** A link with no address looks and acts disabled. */
function point(link, href) {
  if (href) link.href = href;
  else link.removeAttribute("href");
}

function showProblem(error) {
  const problem = document.getElementById("problem");
  problem.textContent = error?.message ?? "";
  problem.hidden = !error;
}

const words = (name) => String(name).replaceAll("_", " ").replace("json", "JSON");
const titled = (name) => words(name).replace(/^./, (first) => first.toUpperCase());
const figure = (number) => number.toLocaleString("en");
const some = (count, one, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const longDate = (date) => new Date(date).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });

function mark(good, text) {
  return element("span", { className: good ? "right" : "wrong" }, `${good ? "✓" : "✗"} ${text}`);
}

const verdictWord = (passed) => (passed ? "pass" : "fail");
const verdictMark = (passed) => mark(passed, passed ? "Passed" : "Failed");
const factList = (pairs) => pairs.map(([name, value]) => stamp("fact", { name, value }).node);
