/** What users feel: API calls and waits. Every call takes a second, and a trip is one such wait for the caller. */
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { firstResult, post } from "./clients.ts";
import { CONTENDERS, OURS } from "./contenders.ts";
import { printHeader, printRow } from "./load.ts";
import { type Server, startApi } from "./processes.ts";
import { COVERAGE, PROGRESS_FIELDS } from "./workloads.ts";

const DELAY_MS = 1_000;
const WITH_RESULTS = `${PROGRESS_FIELDS} results { edges { node { problemId verdict } } }`;
const page = (fields: string, after?: string) =>
  `{ runs(first: 25${after ? `, after: "${after}"` : ""}) { edges { node { ${fields} } } pageInfo { endCursor } } }`;

/** One contender in front of a slow API of its own. */
async function open(name: string) {
  const api = await startApi("stub-api.ts", { DELAY_MS });
  const start = (env = {}) => CONTENDERS[name]?.(api.origin, env) as Promise<Server>;
  let server = await start();

  async function ask(key: string, query: string) {
    const { data, errors } = await (query.startsWith("subscription") ? firstResult : post)({
      url: server.url,
      key,
      query,
    });
    assert(data && !errors, JSON.stringify(errors));
    return data;
  }

  return {
    ask,
    async allPages(key: string) {
      let after: string | undefined;
      do {
        const { runs } = await ask(key, page(PROGRESS_FIELDS, after));
        after = (runs as { pageInfo: { endCursor?: string } }).pageInfo.endCursor;
      } while (after);
    },
    async cost(work: () => Promise<unknown>): Promise<string> {
      const [callsBefore, startedAt] = [await api.calls(), performance.now()];
      await work();
      const trips = Math.round((performance.now() - startedAt) / DELAY_MS);
      return `${(await api.calls()) - callsBefore} / ${trips}`;
    },
    async restart(env: object) {
      await server.stop();
      server = await start(env);
    },
    stop: () => Promise.all([server.stop(), api.stop()]),
  };
}

async function costsOf(name: string): Promise<[operation: string, cost: string][]> {
  const { ask, allPages, cost, restart, stop } = await open(name);
  const oneRun = () => ask("one", `{ run(id: "done") { ${WITH_RESULTS} } }`);
  const history = (fields: string) => () => ask("history", page(fields));
  const secondTime = async (work: () => Promise<unknown>, between?: () => Promise<void>) => {
    await work();
    await between?.();
    return cost(work);
  };
  const CACHE_DIR = mkdtempSync(`${tmpdir()}/bench-`);
  const costs: [string, string][] = [
    ["A Run with its results", await cost(oneRun)],
    ["The same again", await cost(oneRun)],
    ["25 Runs of history", await cost(history(PROGRESS_FIELDS))],
    ["The same again", await cost(history(PROGRESS_FIELDS))],
    ["Those with their results, a second time", await secondTime(history(WITH_RESULTS))],
    ["All 150, page by page, a second time", await secondTime(() => allPages("all"))],
  ];
  const restartOnDisk = () => restart({ CACHE_DIR });
  await restartOnDisk();
  costs.push([
    "All 150 after a restart, with `CACHE_DIR`",
    await secondTime(() => allPages("all"), restartOnDisk),
  ]);
  await stop();
  rmSync(CACHE_DIR, { recursive: true });
  return costs;
}

export async function compareTrips(): Promise<void> {
  const names = [OURS, "Mercurius", "Apollo Server"];
  const columns = [];
  for (const name of names) columns.push(await costsOf(name));
  printHeader(1, "Calls / trips", ...names);
  for (const [row, [operation]] of columns[0]?.entries() ?? []) {
    printRow(operation, ...columns.map((costs) => costs[row]?.[1] ?? ""));
  }
}

const OTHERS = {
  "Usage, preflight and 20 Runs": `{ usage { preflight(problemCount: 5) { fits } } runs { edges { node { status } } } }`,
  "A page of a problem set": '{ problems(setId: "hard2") { edges { node { problemId } } } }',
  "A Run's failures": '{ run(id: "done") { unsolvedProblemIds } }',
  "A comparison of two Runs": '{ run(id: "done-1") { comparedWith(runId: "done-2") { change } } }',
  "The failures of 25 Runs": page("unsolvedProblemIds"),
  "`solvers`, 50 Runs": "{ solvers { solvers { credits } } }",
  "`runUpdated` with results, first event": `subscription { runUpdated(id: "done") { ${WITH_RESULTS} } }`,
  "`runsUpdated`, first event": "subscription { runsUpdated { edges { node { status } } } }",
  "`createRun` with its Run and usage": `mutation { createRun(input: { solverName: "s", solverCode: "pass",
    allowedModels: [], problemIds: ["p"] }) { run { status } usage { id } } }`,
};

/** What the peers have no field for. Each row has a new key. */
export async function timeOtherTrips(): Promise<void> {
  const { ask, cost, stop } = await open(OURS);
  printHeader(1, "Calls / trips", "First time", "Again");
  for (const [index, [name, query]] of Object.entries(OTHERS).entries()) {
    const work = () => ask(`sair_${index}`, query);
    printRow(name, await cost(work), await cost(work));
  }
  // Together they would be over the limit on calls.
  for (const [name, query] of [
    ["`solvers`, 150 Runs", "{ solvers(runs: 150) { runCount } }"],
    ["Then their coverage", COVERAGE],
  ] as const) {
    const work = () => ask("sair_all", query);
    printRow(name, await cost(work), await cost(work));
  }
  await stop();
}
