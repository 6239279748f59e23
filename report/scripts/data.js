// Where the data comes from: compressed packs inside the page, or the review server.

const served = "served" in document.body.dataset;

function once(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

function unpack(name) {
  const binary = atob(document.getElementById(`pack-${name}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const unpackJson = once(async (name) => JSON.parse(await unpack(name)));

async function ask(path, query = {}, options = {}) {
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("The review server is not answering. Start explain-eval review again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const index = await unpackJson("index");
const suites = new Map(index.suites.map((suite) => [suite.name, suite]));
const runs = new Map(index.runs.map((run, place) => [run.id, { ...run, place }]));
for (const item of index.cases) {
  item.replies = item.replies
    .map(([run, repeat, passed, failed, readerPassed]) => (
      { item, run: runs.get(run), repeat, passed, failed, readerPassed }
    ))
    .sort((a, b) => a.run.place - b.run.place);
}
const replies = index.cases.flatMap((item) => item.replies);

function findReply(runId, caseId, repeat) {
  return replies.find((reply) => reply.item.id === caseId && reply.run.id === runId && reply.repeat === +repeat);
}

/** A case's snapshot, plot and replies in full. */
async function caseDetail(item) {
  if (served) return (await ask("case", { suite: item.suite, case: item.id })).json();
  return (await unpackJson(item.pack)).find((detail) => detail.suite === item.suite && detail.id === item.id);
}

function replyDetail(detail, reply) {
  return detail.replies.find(({ run, repeat }) => run === reply.run.id && repeat === reply.repeat);
}
