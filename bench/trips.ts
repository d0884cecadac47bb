/** What users feel: API calls and waits. */
import { CONTENDERS, OURS } from "./contenders.ts";
import { leaveCoreZero, MACHINE, startApi } from "./processes.ts";
import { against, type Cost, openSession, shown } from "./session.ts";
import { printHeader, printRow } from "./tables.ts";
import { PROGRESS_FIELDS } from "./workloads.ts";

const PEERS = ["Mercurius", "Apollo Server"];
const WITH_RESULTS = `${PROGRESS_FIELDS} results { edges { node { problemId verdict } } }`;
const page = (fields: string, after?: string) =>
  `{ runs(first: 25${after ? `, after: "${after}"` : ""}) { edges { node { ${fields} } } pageInfo { endCursor } } }`;

const open = async (name: string) => openSession(await startApi("stub-api.ts"), CONTENDERS[name]);

async function costsOf(name: string): Promise<[operation: string, cost: Cost, target: Cost][]> {
  const { ask, cost, restart, stop } = await open(name);
  const oneRun = () => ask("one", `{ run(id: "done") { ${WITH_RESULTS} } }`);
  const history = (fields: string) => () => ask("history", page(fields));
  async function allPages(): Promise<void> {
    let after: string | undefined;
    do {
      const { runs } = await ask("all", page(PROGRESS_FIELDS, after));
      after = (runs as { pageInfo: { endCursor?: string } }).pageInfo.endCursor;
    } while (after);
  }
  const secondTime = (work: () => Promise<unknown>) => work().then(() => cost(work));
  const costs: [string, Cost, Cost][] = [
    ["A Run with its results", await cost(oneRun), [2, 1]],
    ["The same again", await cost(oneRun), [1, 1]],
    ["25 Runs of history", await cost(history(PROGRESS_FIELDS)), [26, 2]],
    ["The same again", await cost(history(PROGRESS_FIELDS)), [1, 1]],
    ["Those with their results, a second time", await secondTime(history(WITH_RESULTS)), [1, 1]],
    ["All 150, page by page, a second time", await secondTime(allPages), [6, 6]],
    ["All 150 after a restart", await restart().then(() => cost(allPages)), [6, 6]],
  ];
  await stop();
  return costs;
}

async function compareTrips(): Promise<void> {
  const ours = await costsOf(OURS);
  const peers: (typeof ours)[] = [];
  for (const name of PEERS) peers.push(await costsOf(name));
  printHeader(1, "Calls / trips", OURS, "Target", ...PEERS);
  for (const [row, [operation, cost, target]] of ours.entries())
    printRow(
      operation,
      shown(cost),
      against(target, cost),
      ...peers.map((costs) => shown(costs[row]?.[1] as Cost)),
    );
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
async function timeOtherTrips(): Promise<void> {
  const { ask, cost, stop } = await open(OURS);
  printHeader(1, "Calls / trips", "First time", "Again");
  for (const [index, [name, query]] of Object.entries(OTHERS).entries()) {
    const work = () => ask(`sair_${index}`, query);
    printRow(name, shown(await cost(work)), shown(await cost(work)));
  }
  await stop();
}

leaveCoreZero();
console.log(`${MACHINE}.`);
await compareTrips();
await timeOtherTrips();
