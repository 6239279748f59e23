// Building the page. Strings enter it only through append(), which never reads them as HTML.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function slotsOf(root) {
  return Object.fromEntries([...root.querySelectorAll("[data-slot]")].map((slot) => [slot.dataset.slot, slot]));
}

/** A copy of a template, with each named slot given a string, a node or a list of them. */
function stamp(templateId, contents = {}) {
  const node = document.getElementById(templateId).content.cloneNode(true);
  const slots = slotsOf(node);
  for (const [name, content] of Object.entries(contents)) {
    for (const child of [content].flat()) slots[name].append(child);
  }
  return { node, slots };
}

function address(page, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return `#${page}?${new URLSearchParams(given)}`;
}

/** A link with no address looks and acts disabled. */
function point(link, href) {
  if (href) link.href = href;
  else link.removeAttribute("href");
}

const words = (name) => String(name).replaceAll("_", " ").replace("json", "JSON");
const titled = (name) => words(name).replace(/^./, (first) => first.toUpperCase());
const figure = (number) => number.toLocaleString("en");
const some = (count, one, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;

function mark(good, text) {
  return element("span", { className: good ? "right" : "wrong" }, `${good ? "✓" : "✗"} ${text}`);
}

const verdictMark = (passed) => mark(passed, passed ? "Passed" : "Failed");
const factList = (pairs) => pairs.map(([name, value]) => stamp("fact", { name, value }).node);
