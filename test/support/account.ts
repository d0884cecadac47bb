import { activeRun, finishedRun, SMALL_POLICY, snapshots, solverParams, usage } from "./fixtures.ts";
import { ok, page, refuse } from "./scripted-api.ts";

const PROBLEMS = snapshots(1_600, SMALL_POLICY).map((problem, index) => ({
  ...problem,
  problemId: `p${index}`,
}));

/** The problems of every set. */
export const PROBLEM_IDS = PROBLEMS.slice(0, 200).map(({ problemId }) => problemId);

/** Each mark's row, and the count of the summary that it adds to. */
const MARKS = {
  "+": ["accepted", { verdict: "true", judge: "accepted" }],
  "-": ["rejected", { verdict: "true", judge: "incorrect" }],
  "!": ["errors", { verdict: "error", judge: null, errorSnippet: "Out of time" }],
  "~": ["rejected", { verdict: null, judge: "unparsed" }],
  _: ["notAttempted", { verdict: null, judge: "not_attempted" }],
  "?": ["accepted", { verdict: "true" }],
  "¿": ["rejected", { verdict: "false" }],
};

/**
 * A Run and its results, with one mark for each of p0, p1 and so on:
 *   + accepted   - rejected   ! an error   ~ unparsed, with no claim   _ not attempted
 *   ? accepted and ¿ rejected, with nothing in the row to show it
 *   . no result yet, which makes the Run active
 * Its solver is named as the Run. `from` is its first problem, and the other options change the Run's fields.
 */
export function runOf(id, marks = "+", { solver = "pass", from = 0, ...changes } = {}) {
  const problems = PROBLEMS.slice(from, from + marks.length).map((problem, position) => ({
    ...problem,
    position,
  }));
  const summary = { accepted: 0, rejected: 0, errors: 0, notAttempted: 0 };
  const results = [...marks].flatMap((mark, index) => {
    if (mark === ".") return [];
    summary[MARKS[mark][0]]++;
    return { problemId: problems[index].problemId, ...MARKS[mark][1] };
  });
  const run = (marks.includes(".") ? activeRun : finishedRun)(id, {
    progress: { completedProblems: results.length, totalProblems: marks.length },
    summary,
    ...changes,
    params: { solverName: id, ...solverParams(solver), problems, ...changes.params },
  });
  return { run, results };
}

export const runsOf = (count, marks?) =>
  Array.from({ length: count }, (_, index) => runOf(`run-${index}`, marks));

/** Counts calls in windows, as the API does. `skewMs` is how far its clock is ahead. */
export function callLimit(limit, windowMs, { skewMs = 0, jitter = () => 0, startedAt = Date.now() } = {}) {
  const used = new Map();
  return () => {
    const window = Math.floor((Date.now() - startedAt) / windowMs);
    used.set(window, (used.get(window) ?? 0) + 1);
    const reset = Math.ceil((startedAt + (window + 1) * windowMs + skewMs) / 1000) + jitter();
    return {
      used,
      isOver: used.get(window) > limit,
      headers: {
        date: new Date(Date.now() + skewMs).toUTCString(),
        "x-ratelimit-limit": `${limit}`,
        "x-ratelimit-remaining": `${Math.max(limit - used.get(window), 0)}`,
        "x-ratelimit-reset": `${reset}`,
      },
    };
  };
}

/**
 * One account of a scripted API. It answers from `runs`, newest first, which a test may change as it goes. Each is
 * a `runOf`, or a function that gives one for the present moment. `reply` answers any call, and `routes` has the
 * same by route, so that a test can replace one.
 */
export function fakeAccount(runs = [], limit = () => ({})) {
  const present = () => runs.map((entry) => (typeof entry === "function" ? entry() : entry));
  const everSeen = new Set();

  /** A cursor names the page's last item, so that a new Run at the top shifts nothing. */
  const paged = (items, idOf) => (call) => {
    const start = items.findIndex((item) => idOf(item) === call.query.cursor) + 1;
    if (call.query.cursor && start === 0) return refuse(400, "INVALID_CURSOR")(call);
    const slice = items.slice(start, start + Math.min(call.query.limit, account.pageSize));
    page(slice, start + slice.length < items.length ? idOf(slice.at(-1)) : null)(call);
  };

  function replyFor(call) {
    if (call.route === "POST /runs") return account.create(call);
    if (call.route.startsWith("/problem-sets/")) return page(PROBLEM_IDS.map((id) => ({ id })));
    const all = present();
    if (call.route === "/usage") {
      // A Run that is removed still counts as created.
      for (const { run } of all) everSeen.add(run.runId);
      const { credits, activity, ...rest } = account.usage;
      const reserved = all.filter(({ run }) => run.credits.charged === null).length;
      const counts = { runsCreated: { total: everSeen.size }, ...activity };
      return ok(usage({ credits: { reserved, ...credits }, activity: counts, ...rest }));
    }
    if (call.route === "/runs") {
      const listed = all.filter(({ run }) => !account.unlisted.has(run.runId));
      return paged(
        listed.map(({ run: { runId } }) => ({ runId })),
        ({ runId }) => runId,
      );
    }
    const found = all.find(({ run }) => run.runId === call.id);
    if (!found) return refuse(404, "NOT_FOUND");
    return call.route.endsWith("/results")
      ? paged(found.results, (row) => `${found.results.indexOf(row)}`)
      : ok(found.run);
  }

  function reply(call) {
    const { headers = {}, isOver } = limit();
    for (const [name, value] of Object.entries(headers)) call.response.setHeader(name, value);
    (isOver ? refuse(429, "RATE_LIMITED", "Slow down.") : replyFor(call))(call);
  }

  const account = {
    runs,
    /** Changes to the usage that it reports. */
    usage: {},
    pageSize: Infinity,
    /** Runs that can be read, and that the history doesn't show yet. */
    unlisted: new Set(),
    reply,
    routes: Object.fromEntries(
      ["/usage", "/runs", "/problem-sets/hard2", "POST /runs", "*"].map((route) => [route, reply]),
    ),
    replace: (changed) =>
      runs.splice(
        present().findIndex(({ run }) => run.runId === changed.run.runId),
        1,
        changed,
      ),
    /** Makes the Run that a creation asks for, and returns the reply that would say so. */
    create(call) {
      const { solverCode, problemIds } = JSON.parse(call.body);
      const runId = `made-${runs.length}`;
      const from = Math.max(PROBLEM_IDS.indexOf(problemIds[0]), 0);
      runs.unshift(runOf(runId, ".".repeat(problemIds.length), { solver: solverCode, from }));
      return ok({ runId });
    },
  };
  return account;
}
