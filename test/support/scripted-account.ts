import { activeRun, finishedRun, SMALL_POLICY, snapshots, solverParams, usage } from "./fixtures.ts";
import { ok, page, refuse } from "./scripted-api.ts";

const PROBLEMS = snapshots(300, SMALL_POLICY).map((problem, index) => ({
  ...problem,
  problemId: `p${index}`,
}));

const RESULTS = {
  "+": { verdict: "true", judge: "accepted" },
  "-": { verdict: "true", judge: "incorrect" },
  "!": { verdict: "error", judge: null, errorSnippet: "Out of time" },
  "?": { verdict: "true" },
  "¿": { verdict: "false" },
};

/**
 * A Run named as its id, with one character for each of p0, p1 and so on: + accepted, - rejected, ! an error,
 * ? accepted and ¿ rejected with nothing to show it, and a dot for no result yet, which makes the Run active.
 */
export function runOf(id, outcomes = "+", solverCode = "pass") {
  const count = (marks) => [...outcomes].filter((mark) => marks.includes(mark)).length;
  const run = (outcomes.includes(".") ? activeRun : finishedRun)(id, {
    params: { solverName: id, ...solverParams(solverCode), problems: PROBLEMS.slice(0, outcomes.length) },
    progress: { completedProblems: outcomes.length - count("."), totalProblems: outcomes.length },
    summary: { accepted: count("+?"), rejected: count("-¿"), errors: count("!") },
  });
  const results = [...outcomes].flatMap((mark, index) =>
    mark === "." ? [] : { problemId: `p${index}`, ...RESULTS[mark] },
  );
  return { run, results };
}

export const runsOf = (count, outcomes?) =>
  Array.from({ length: count }, (_, index) => runOf(`run-${index}`, outcomes));

/** Routes for a scripted API that answer from `runs`, newest first, which a test may change as it goes. */
export function scriptedAccount(runs = []) {
  const account = {
    runs,
    usage: {},
    pageSize: 25,
    replace: (changed) => runs.splice(indexOf(changed.run.runId), 1, changed),
    /** Makes the Run that a creation asks for, and returns the reply that would say so. */
    create(call) {
      const { solverCode, problemIds } = JSON.parse(call.body);
      const runId = `made-${runs.length}`;
      runs.unshift(runOf(runId, ".".repeat(problemIds.length), solverCode));
      return ok({ runId });
    },
  };
  const indexOf = (id) => runs.findIndex(({ run }) => run.runId === id);
  const paged = (items, idOf) => (call) => {
    const start = items.findIndex((item) => idOf(item) === call.query.cursor) + 1;
    const slice = items.slice(start, start + Math.min(call.query.limit, account.pageSize));
    page(slice, start + slice.length < items.length ? idOf(slice.at(-1)) : null)(call);
  };
  const history = () => runs.map(({ run }) => ({ runId: run.runId }));
  const routes = {
    "/usage": (call) => ok(usage(account.usage))(call),
    "/runs": (call) => paged(history(), ({ runId }) => runId)(call),
    "/problem-sets/hard2": page(PROBLEMS.slice(0, 200).map(({ problemId }) => ({ id: problemId }))),
    "POST /runs": (call) => account.create(call)(call),
    "*"(call) {
      const found = runs[indexOf(call.id)];
      if (!found) return refuse(404, "NOT_FOUND")(call);
      const isResults = call.route.endsWith("/results");
      (isResults ? paged(found.results, ({ problemId }) => problemId) : ok(found.run))(call);
    },
  };
  return Object.assign(account, { routes });
}
