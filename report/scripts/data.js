// Where the data comes from: compressed packs inside the page, or the review server.

const server = JSON.parse(document.body.dataset.server);

function once(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

function unpack(name, page = document) {
  const binary = atob(page.getElementById(`pack-${name}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const unpackJson = once(async (name) => JSON.parse(await unpack(name)));

async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The review server is not answering. Start explain-eval review again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// The review server can replace each of these while the page is open.
let cases, runs, reviewed;

function setIndex(index) {
  const setOf = (run) => index.sets.find((set) => set.suite === run.suite && set.set_hash === run.set);
  runs = new Map(index.runs.map((run, place) => [run.id, { ...run, set: setOf(run), place, listed: 0 }]));
  cases = index.cases;
  for (const item of cases) {
    item.replies = item.replies
      .map(([run, repeat, passed, failed, logged]) => ({ item, run: runs.get(run), repeat, passed, failed, logged }))
      .sort(inRunOrder);
    for (const reply of item.replies) reply.run.listed++;
  }
}

const inRunOrder = (a, b) => a.run.place - b.run.place || a.repeat - b.repeat;
const replyKey = ({ run, item, repeat }) => JSON.stringify([run.id, item.id, repeat]);

/** A logged case has only a hash for its id, so the id that the log gave the reply stands in for it. */
const caseName = ({ logged, item }) => logged?.id ?? item.id;

function loggedRemark({ logged }) {
  const tags = Object.entries(logged?.tags ?? {}).map((tag) => tag.filter(Boolean).join(": "));
  return joined(logged?.time && `${logged.time} UTC`, ...tags);
}

function setReviews(entries) {
  reviewed = new Map(entries.flatMap((entry) => entry.places.map((place) => [JSON.stringify(place), entry])));
}

/** A reply's `history` of reviews, and `passed`: its reviewers' verdict, which is null in a dispute. */
const reviewsOf = (reply) => reviewed.get(replyKey(reply));

function runNamed(id) {
  if (runs.has(id)) return runs.get(id);
  throw new Error(`Run ${id} is not here. The report holds each model's latest runs, and those that were reviewed.`);
}

async function casePack(run, caseId) {
  if (server) return (await ask(`/api/case?${new URLSearchParams({ run: run.id, case: caseId })}`)).json();
  const item = cases.find((each) => each.id === caseId && each.replies.some((reply) => reply.run === run));
  return item ? unpackJson(item.pack) : [];
}

/** A case's snapshot, plot and replies in full. Like a listed reply, each of these has its `item` and `run`. */
async function loadCase(runId, caseId) {
  const pack = await casePack(runNamed(runId), caseId);
  const found = pack.find((each) => each.id === caseId && each.replies.some((reply) => reply.run === runId));
  if (!found) throw new Error(`This report holds no reply to case ${caseId} from that run.`);
  const item = { ...found };
  item.replies = found.replies
    .filter((reply) => runs.has(reply.run))
    .map((reply) => ({ ...reply, item, run: runs.get(reply.run) }))
    .sort(inRunOrder);
  return item;
}

setIndex(await unpackJson("index"));
setReviews(await unpackJson("reviews"));
