/**
 * The tests' fake account, with RUNS finished Runs of PROBLEMS problems by ten solvers. Every other Run was accepted
 * throughout. ROW_BYTES gives each result a snippet of that length, and each Run a solver of the usual size.
 * With ACTIVE, the Runs are active. `/advance` then completes a problem in each, and otherwise adds a Run.
 */
import { createServer } from "node:http";
import { PLAYGROUND_PATH } from "../src/api/resource.ts";
import { callLimit, fakeAccount, runOf } from "../test/support/account.ts";
import { largeParams } from "../test/support/fixtures.ts";
import { control } from "./control.ts";

const [RUNS = 0, PROBLEMS = 0, ROW_BYTES, ACTIVE] = ["RUNS", "PROBLEMS", "ROW_BYTES", "ACTIVE"].map((name) =>
  Number(process.env[name]),
);
const code = ROW_BYTES ? largeParams().solverCode : "pass";
const solvers = Array.from({ length: 10 }, (_, index) => `${code} # ${index}`);
const errorSnippet = "x".repeat(ROW_BYTES || 0);

function run(index: number, isFlawless = index % 2 === 0) {
  const marks = Array.from({ length: PROBLEMS }, (_, at) => (isFlawless ? "+" : "++-+!"[(index + at) % 5]));
  const made = runOf(`run-${index}`, marks.join(""), {
    solver: solvers[(index >> 1) % solvers.length],
    from: ((index % 7) * 10) % (200 - PROBLEMS),
    createdAt: new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString(),
  });
  for (const [at, row] of made.results.entries())
    Object.assign(
      row,
      { elapsedMs: (index * 7_919 + at * 104_729) % 60_000 },
      errorSnippet && { errorSnippet },
    );
  return made;
}

let completed = 0;
const active = (index: number) => runOf(`run-${index}`, "+".repeat(completed).padEnd(PROBLEMS, "."));
const allRuns = () =>
  Array.from({ length: RUNS }, (_, index) => (ACTIVE ? active(index) : run(index))).reverse();
const runs = allRuns();
const account = fakeAccount(runs, callLimit(1_000_000, 60_000));
const api = control({
  advance() {
    completed++;
    if (ACTIVE) runs.splice(0, RUNS, ...allRuns());
    else runs.unshift(run(runs.length, false));
  },
});

createServer({ keepAliveTimeout: 60_000 }, (request, response) =>
  api(request, response, () => {
    const { pathname: route, searchParams } = new URL(
      request.url?.slice(PLAYGROUND_PATH.length) ?? "",
      "http://api",
    );
    account.reply({ route, id: route.split("/")[2], query: Object.fromEntries(searchParams), response });
  }),
).listen(Number(process.env.PORT), "127.0.0.1");
