// A field's text with the claims marked in place. Every span counts code points, as Python does, where a
// JavaScript string counts UTF-16 units.

const MOST_CHARACTERS_SHOWN = 20_000;
const AROUND_A_FINDING = 300;
const CLAIM_TITLES = { supported: "Supported", unchecked: "Not checked", faulty: "Contradicted" };
const CLAIM_STYLES = { supported: "supported", unchecked: "unchecked", present: "unchecked" };

/** A field's claims, with one for each finding that no claim covers. Later ones are drawn over earlier ones. */
function claimsOf(reply, field) {
  const claims = (Object.hasOwn(reply.claims, field.path) ? reply.claims[field.path] : [])
    .map(([start, end, status, paths = [], truth = "", query = ""]) => (
      { start, end, style: CLAIM_STYLES[status] ?? "faulty", paths, truth, query }
    ));
  for (const finding of reply.findings.filter((each) => each.field === field.path)) {
    // A number has no text for a span to count in, so a finding on it marks all of it.
    const { start, end } = field.isText ? finding : { start: 0, end: field.text.length };
    const same = claims.find((claim) => claim.start === start && claim.end === end);
    const paths = [...new Set([...(same?.paths ?? []), finding.path].filter(Boolean))];
    const faulty = { style: "faulty", paths, truth: same?.truth || finding.truth };
    if (same) Object.assign(same, faulty);
    else if (end > start) claims.push({ start, end, query: "", ...faulty });
  }
  const characters = Array.from(field.text);
  return claims
    .map((claim) => ({ ...claim, field: field.path, text: characters.slice(claim.start, claim.end).join("") }))
    .sort((a, b) => (a.style === "faulty") - (b.style === "faulty") || (b.end - b.start) - (a.end - a.start));
}

// For each piece of text on the page: its field, where it starts, and its claim if it has one.
const pieces = new WeakMap();

/** `missed` are the spans that reviewers marked as errors. */
function markedText(field, claims, missed) {
  const characters = Array.from(field.text);
  const claimAt = Array(characters.length).fill(null);
  const missedAt = new Uint8Array(characters.length);
  for (const claim of claims) claimAt.fill(claim, claim.start, claim.end);
  for (const { start, end } of missed) missedAt.fill(1, start, end);

  function spans(from, to) {
    const made = new DocumentFragment();
    for (let start = from, end = from; start < to; start = end) {
      const claim = claimAt[start];
      while (end < to && claimAt[end] === claim && missedAt[end] === missedAt[start]) end++;
      const looks = claim ? { className: `claim ${claim.style}`, title: CLAIM_TITLES[claim.style], tabIndex: 0, role: "button" } : {};
      const piece = element("span", looks, characters.slice(start, end).join(""));
      piece.classList.add("piece", ...(missedAt[start] ? ["missed"] : []));
      pieces.set(piece, { field, start, claim });
      made.append(piece);
    }
    return made;
  }

  function branch([tag, ...children]) {
    if (typeof tag === "number") return spans(tag, children[0]);
    const made = element(/^h\d$/.test(tag) ? "h4" : tag, {}, ...children.map(branch));
    return tag === "table" ? element("div", { className: "scroll" }, made) : made;
  }

  /** Shows the next part of a stretch that was left out. */
  function gap(start, end) {
    if (start >= end) return "";
    const upTo = Math.min(end, start + MOST_CHARACTERS_SHOWN);
    const open = ({ target }) => target.replaceWith(spans(start, upTo), gap(upTo, end));
    return button(`… ${some(end - start, "more character")} …`, open, "gap");
  }

  if (field.tree) return Object.assign(branch(field.tree), { className: "markdown" });
  let shownTo = Math.min(characters.length, MOST_CHARACTERS_SHOWN);
  const text = element("p", {}, spans(0, shownTo));
  const faults = [...claims.filter((claim) => claim.style === "faulty"), ...missed].sort((a, b) => a.start - b.start);
  for (const { start, end } of faults) {
    const from = Math.max(shownTo, start - AROUND_A_FINDING);
    const to = Math.max(from, Math.min(characters.length, end + AROUND_A_FINDING));
    text.append(gap(shownTo, from), spans(from, to));
    shownTo = to;
  }
  text.append(gap(shownTo, characters.length));
  return text;
}

/** The span of a field that is selected inside `card`, if any is. */
function selectedSpan(card) {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const bounds = [...card.querySelectorAll(".piece")].filter((piece) => range.intersectsNode(piece)).map((piece) => {
    const text = piece.firstChild;
    const at = (offset) => pieces.get(piece).start + Array.from(text.data.slice(0, offset)).length;
    return {
      field: pieces.get(piece).field,
      start: at(range.startContainer === text ? range.startOffset : 0),
      end: at(range.endContainer === text ? range.endOffset : text.length),
    };
  }).filter(({ start, end }) => end > start);
  if (!bounds.length) return null;
  const { field, start } = bounds[0];
  const { end } = bounds.findLast((each) => each.field === field);
  return { field: field.path, start, end, text: Array.from(field.text).slice(start, end).join("") };
}
