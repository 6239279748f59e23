// One reply: its fields with each claim marked, each fault with the true value, and what each claim rests on.

const MOST_CLAIMS_LISTED = 500;
const MOST_CELLS_QUOTED = 6;

const fieldName = (names) => names.map(words).join(" · ");
const labelled = (label, content) => (content ? [element("p", {}, element("small", {}, label), " ", content)] : []);

/** With no span, `claimed` describes the fault and does not quote the reply. */
function findingItem(finding) {
  const { kind, claimed, check, truth, start, end } = finding;
  const { node, slots } = stamp("finding", {
    kind: `✗ ${titled(kind)}`,
    claimed: end > start ? `“${claimed}”` : claimed ?? "",
    check: `fails ${words(check)}`,
    truth: labelled(end > start ? "Truth" : "Expected", truth),
  });
  return { finding, node, slots };
}

/** The query behind a claim, what it gave, and the values that it was checked against. */
function claimBasis({ query, truth, paths }, data) {
  const cells = data?.cellsAt(paths) ?? [];
  const quoted = cells.slice(0, MOST_CELLS_QUOTED).map(({ path, text }) => `${path} = ${text}`);
  if (cells.length > quoted.length) quoted.push(`and ${figure(cells.length - quoted.length)} more`);
  const source = (cells.length ? quoted : paths).join("; ");
  return [
    ...labelled("Query", query && element("code", {}, query)),
    ...labelled(query ? "Gave" : "Truth", truth),
    ...labelled("Data", source && element("code", {}, source)),
  ];
}

function claimRow(claim, choose) {
  const quote = button(claim.text, () => choose(claim), `quote ${claim.style}`);
  return stamp("claim", { quote, status: CLAIM_TITLES[claim.style], basis: claimBasis(claim) }).node;
}

function claimCounts(reply) {
  const styles = Object.values(reply.claims).flat().map(([, , status]) => CLAIM_STYLES[status] ?? "faulty");
  return ["supported", "faulty", "unchecked"].map((style) => {
    const count = styles.filter((each) => each === style).length;
    return element("span", { className: count ? `claim ${style}` : "" }, `${figure(count)} ${CLAIM_TITLES[style].toLowerCase()}`);
  });
}

/** Fields of one nested object, such as a key step, go together under its name. */
function groupedFields(sections) {
  const groups = Map.groupBy(sections, ({ field }) => fieldName(field.names.slice(0, -1)));
  return [...groups].flatMap(([name, members]) => {
    const fields = members.map(({ node }) => node);
    return name ? stamp("group", { name, fields }).node : fields;
  });
}

function checkItem([check, result]) {
  const shown = result === "n/a"
    ? element("span", { className: "quiet" }, `– ${words(check)} (n/a)`)
    : mark(result === "pass", words(check));
  return element("li", {}, shown);
}

function aboutReply(reply) {
  const { run, answeredBy, latencyMs, tokens, reader } = reply;
  const source = run.ruleWritten ? ["Written by rule, not by a model"] : [
    answeredBy && `Answered by ${answeredBy}`,
    latencyMs !== null && `${figure(latencyMs)} ms`,
    tokens[1] && `${figure(tokens[0] ?? 0)} tokens in, ${figure(tokens[1])} out`,
  ];
  return joined(loggedRemark(reply), ...source, reader !== "rules" && `Claims read by ${reader}`);
}

/** A fault of a plain reply as a whole goes above its text, as it does for a reply with fields. */
const belongsTo = (finding, field) => finding.field === field.path && (field.path !== "" || finding.end > finding.start);

function fieldSection(reply, field, findings) {
  const own = findings.filter(({ finding }) => belongsTo(finding, field));
  const { node, slots } = stamp("field", { name: fieldName(field.names.slice(-1)), findings: own.map((each) => each.node) });
  node.firstElementChild.classList.toggle("brief", field.text.length <= 16);
  return { field, node, slots, claims: claimsOf(reply, field) };
}

/** `showMissed(marks)` draws the text, with the errors that reviewers have marked in it. */
function replyCard(reply, data) {
  const { set } = reply.run;
  const findings = reply.findings.map(findingItem);
  const sections = reply.fields.map((field) => fieldSection(reply, field, findings));
  const claims = sections.flatMap((section) => section.claims.toSorted((a, b) => a.start - b.start));
  const { node, slots } = stamp("reply", {
    run: reply.run.label,
    verdict: verdictMark(reply.passed),
    about: aboutReply(reply),
    checks: Object.entries(reply.checks).map(checkItem),
    findings: findings.filter(({ finding }) => !reply.fields.some((field) => belongsTo(finding, field))).map((each) => each.node),
    fields: groupedFields(sections),
    counts: claimCounts(reply),
    claims: claims.slice(0, MOST_CLAIMS_LISTED).map((claim) => claimRow(claim, choose)),
    system: set.system_prompt ?? "",
    user: reply.item.prompts[set.set_hash] || reply.item.snapshot,
    schema: set.reply_schema ?? "",
    settings: set.settings ?? "",
    raw: reply.raw,
  });
  slots.cut.hidden = !reply.fieldsLeftOut;
  slots.controls.hidden = reply.raw.search(DIRECTION_CONTROLS) < 0 && !reply.fields.some(({ text }) => harmless(text) !== text);
  slots.key.hidden = reply.outcome !== "ok";
  slots.claims.parentElement.hidden = !claims.length;
  slots.system.parentElement.hidden = !set.system_prompt;

  function choose(claim) {
    for (const piece of document.querySelectorAll(".piece")) piece.classList.toggle("chosen", pieces.get(piece).claim === claim);
    for (const panel of document.querySelectorAll(".chosen-claim")) panel.replaceChildren();
    if (claim) {
      const basis = claimBasis(claim, data);
      const unread = claim.style === "unchecked" ? "The scorer could not tell what this is said of." : "";
      slots.chosen.append(stamp("chosen", { text: claim.text, status: CLAIM_TITLES[claim.style], basis: basis.length ? basis : unread }).node);
      slots.chosen.querySelector("button").onclick = () => choose(undefined);
    }
    return data.light(claim?.paths ?? []);
  }
  slots.fields.onclick = slots.fields.onkeydown = (event) => {
    const claim = pieces.get(event.target)?.claim;
    if (claim && (event.type === "click" ? getSelection().isCollapsed : event.key === "Enter")) choose(claim);
  };

  function showMissed(marks) {
    for (const section of sections) {
      const missed = marks.filter(({ field }) => field === section.field.path);
      // Drawing the text again would drop the reader's selection.
      if (section.drawn === JSON.stringify(missed)) continue;
      section.drawn = JSON.stringify(missed);
      section.slots.text.replaceChildren(reply.raw ? markedText(section.field, section.claims, missed) : "(an empty reply)");
    }
  }
  return { reply, node, slots, findings, showMissed };
}
