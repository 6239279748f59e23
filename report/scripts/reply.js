// One reply: its text with each checked claim marked, and each fault with the true value.

const MOST_CHARACTERS_SHOWN = 20_000;
const MOST_FIELDS_SHOWN = 500;
const CUT_SHORT = " … (the raw reply has the rest)";
const CLAIM_TITLES = { supported: "Right", unchecked: "In the snapshot, meaning not checked", faulty: "Wrong" };

/** The reply's fields, or null if it did not fit the schema. */
const parsedReply = (reply) => (reply.outcome === "ok" ? JSON.parse(reply.raw) : null);

/** [path, value] for each plain value, with paths as the scorer writes them: key_steps.2.why. */
function leaves(value, path = []) {
  if (value === null || typeof value !== "object") return [[path.join("."), value]];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]));
}

const fieldName = (parts) => parts.map((part) => (/^\d+$/.test(part) ? +part + 1 : words(part))).join(" · ");

function markedText(text, claims, findings) {
  // Spans count code points, as Python does, where a JavaScript string counts UTF-16 units.
  const characters = Array.from(text);
  const statuses = Array(Math.min(characters.length, MOST_CHARACTERS_SHOWN)).fill("");
  for (const [start, end, status] of claims) statuses.fill(status in CLAIM_TITLES ? status : "faulty", start, end);
  for (const { start, end } of findings) statuses.fill("faulty", start, end);
  const pieces = [];
  for (let start = 0, end = 0; start < statuses.length; start = end) {
    const status = statuses[start];
    while (statuses[end] === status) end++;
    const piece = characters.slice(start, end).join("");
    pieces.push(status ? element("span", { className: `claim ${status}`, title: CLAIM_TITLES[status] }, piece) : piece);
  }
  return characters.length > statuses.length ? [...pieces, CUT_SHORT] : pieces;
}

/** With no span, `claimed` describes the fault and does not quote the reply. */
function findingItem({ kind, claimed, check, truth, start, end }) {
  return stamp("finding", {
    kind: `✗ ${titled(kind)}`,
    claimed: end > start ? `“${claimed}”` : claimed ?? "",
    check: `fails ${words(check)}`,
    truth: truth ? [element("small", {}, end > start ? "Truth" : "Expected"), " ", truth] : [],
  }).node;
}

function fieldSection(path, value, claims, findings) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  // A number has no text for a span to count in, so a finding on it marks all of it.
  const spans = typeof value === "string" ? findings : findings.map(() => ({ start: 0, end: text.length }));
  const { node } = stamp("field", {
    name: fieldName(path.split(".").slice(-1)),
    text: markedText(text, claims, spans),
    findings: findings.map(findingItem),
  });
  node.firstElementChild.classList.toggle("brief", text.length <= 16);
  return node;
}

/** Fields of one nested object, such as a key step, go together under its name. */
function groupedFields(fields, section) {
  const groups = Map.groupBy(fields, ([path]) => fieldName(path.split(".").slice(0, -1)));
  return [...groups].flatMap(([name, members]) => (
    name ? stamp("group", { name, fields: members.map(section) }).node : members.map(section)
  ));
}

function checkItem([check, result]) {
  const shown = result === "n/a"
    ? element("span", { className: "quiet" }, `– ${words(check)} (n/a)`)
    : mark(result === "pass", words(check));
  return element("li", {}, shown);
}

function aboutReply({ run, repeat, item }, { answeredBy, latencyMs, tokens }) {
  const repeated = item.replies.some((other) => other.run === run && other.repeat > 1);
  const source = run.ruleWritten ? ["Written by rule, not by a model"] : [
    answeredBy && `Answered by ${answeredBy}`,
    latencyMs !== null && `${figure(latencyMs)} ms`,
    tokens[1] && `${figure(tokens[0] ?? 0)} tokens in, ${figure(tokens[1])} out`,
  ];
  return [repeated && `Repeat ${repeat}`, ...source].filter(Boolean).join(" · ");
}

function replyCard(reply, detail) {
  const full = replyDetail(detail, reply);
  const suite = suites.get(reply.run.suite);
  const parsed = parsedReply(full);
  const allFields = parsed === null ? [] : leaves(parsed);
  const fields = allFields.slice(0, MOST_FIELDS_SHOWN);
  const claims = new Map(Object.entries(JSON.parse(full.claims)));
  const paths = new Set(fields.map(([path]) => path));
  const card = stamp("reply", {
    run: reply.run.label,
    verdict: verdictMark(full.passed),
    about: aboutReply(reply, full),
    checks: Object.entries(full.checks).map(checkItem),
    findings: full.findings.filter(({ field }) => !paths.has(field)).map(findingItem),
    fields: parsed === null
      ? element("pre", {}, ...markedText(full.raw || "(an empty reply)", [], []))
      : groupedFields(fields, ([path, value]) => (
        fieldSection(path, value, claims.get(path) ?? [], full.findings.filter(({ field }) => field === path))
      )),
    system: suite.system,
    user: detail.prompt ?? detail.snapshot,
    schema: suite.schema,
    settings: suite.settings,
    raw: full.raw,
  });
  if (fields.length < allFields.length) card.slots.fields.append(element("p", {}, CUT_SHORT));
  card.slots.key.hidden = parsed === null;
  return card;
}
