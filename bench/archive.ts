/** Questions about a whole account. Arguments pick tables: trips, cpu, memory. */
import { TRANSPORTS } from "./clients.ts";
import { applyLoad, asking, measure } from "./load.ts";
import { leaveCoreZero, MACHINE, startApi } from "./processes.ts";
import { against, type Cost, openSession, type Session, shown } from "./session.ts";
import { median, printHeader, printRow, verdict } from "./tables.ts";

const KEY = "sair_archive";
const report = (fields: string) => `solvers(runs: null) { solvers { name ${fields} } }`;
const COVERAGE = 'coverage(setId: "hard2") { accepted failed errored untried }';
const SCORE = "score { problems accepted attempts }";
const ROW = "problemId outcome elapsedMs run { id }";
const SCORES_AND_COVERAGE = "Scores and coverage";

const open = async (RUNS: number, PROBLEMS: number, ROW_BYTES = 0) =>
  openSession(await startApi("account-api.ts", { RUNS, PROBLEMS, ROW_BYTES }));

/** What is asked of a complete archive. */
async function questionsFor({ ask }: Session): Promise<Record<string, string>> {
  const { solvers } = await ask(KEY, `{ ${report("solverId")} }`);
  const solverId = (solvers as { solvers: { solverId: string }[] }).solvers[0]?.solverId;
  return {
    [SCORES_AND_COVERAGE]: `{ ${report(`${SCORE} ${COVERAGE}`)} }`,
    "Solver totals and failed problems' equations": `{ ${report("credits summary { accepted }")}
      results(where: { accepted: false }) { nodes { problem { lhsText rhsText } } } }`,
    "A comparison of solvers": `{ ${report(`comparedWith(solverId: "${solverId}") { problemId change }`)} }`,
    "Unsolved problems": '{ problems(setId: "hard2", solved: false) { totalCount nodes { problemId } } }',
    "A page of `results`": `{ results { totalCount nodes { ${ROW} } } }`,
  };
}

type TripRow = [name: string, cost: Cost, target: Cost];

async function tripsWith(runs: number): Promise<{ firstReads: number; rows: TripRow[] }> {
  const session = await open(runs, 10);
  const { api, ask, cost } = session;
  const query = `{ ${report(COVERAGE)} }`;
  await session.askUntilAnswered(KEY, query);
  const firstReads = await api.control("runReads");
  const rows: TripRow[] = [["The same again", await cost(() => ask(KEY, query)), [1, 1]]];
  for (let added = 0; added < 3; added++) await api.control("advance");
  rows.push(["The same after three new Runs", await cost(() => ask(KEY, query)), [7, 3]]);
  await session.sync(KEY);
  const questions = Object.entries(await questionsFor(session));
  for (const [name, query] of questions) rows.push([name, await cost(() => ask(KEY, query)), [1, 1]]);
  for (const [name, query] of questions) {
    await session.restart();
    // Problem sets are not on disk, so a question that names one reads it, in the same trip.
    rows.push([
      `${name}, after a restart`,
      await cost(() => ask(KEY, query)),
      [query.includes("setId") ? 2 : 1, 1],
    ]);
  }
  await session.stop();
  return { firstReads, rows };
}

async function trips(): Promise<void> {
  const [small, large] = [await tripsWith(300), await tripsWith(3_000)];
  printHeader(1, "Calls / trips", "300 Runs", "3,000 Runs", "Target");
  const { firstReads } = small;
  printRow(
    "Coverage of every solver, first time: reads of Runs and results",
    firstReads,
    large.firstReads,
    verdict("460 for 300 Runs", firstReads <= 460),
  );
  for (const [index, [name, cost, target]] of small.rows.entries()) {
    const [, largeCost] = large.rows[index] as TripRow;
    printRow(name, shown(cost), shown(largeCost), against(target, cost, largeCost));
  }
}

const MORE_QUESTIONS = {
  "The slowest results": `{ results(orderBy: SLOWEST) { nodes { ${ROW} } } }`,
  "A page of errors with their text":
    "{ results(where: { outcomes: [ERROR] }) { nodes { errorSnippet record } } }",
  "One problem's results": `{ results(where: { problemId: "p70" }) { totalCount nodes { ${ROW} } } }`,
  "`isSolved` for a set": '{ problems(setId: "hard2", first: 200) { nodes { problemId isSolved } } }',
  "`Problem.results` for five problems":
    '{ problems(setId: "hard2", first: 5) { nodes { results { outcome } } } }',
  "`archive`": "{ archive { runsRead runsTotal callsToComplete } }",
};

async function cpuWith(runs: number): Promise<Map<string, number>> {
  const session = await open(runs, 100);
  const { server, api } = session;
  const figures = new Map<string, number>();
  const cpuBefore = server.cpuMicroseconds();
  await session.sync(KEY);
  figures.set("Filling the archive, CPU ms", (server.cpuMicroseconds() - cpuBefore) / 1000);
  const questions = await questionsFor(session);
  for (const [name, query] of Object.entries({ ...questions, ...MORE_QUESTIONS })) {
    const workload = asking(query, { key: () => KEY });
    const hasTarget = name === SCORES_AND_COVERAGE;
    await applyLoad(server, workload, hasTarget ? 3 : 0.5, 1);
    const rounds: number[] = [];
    while (rounds.length < (hasTarget ? 5 : 1))
      rounds.push((await measure(server, api, workload, 1, 1)).cpuPerRequest);
    figures.set(`${name}, CPU ms`, median(rounds) / 1000);
    if (hasTarget) figures.set("Peak MB until then", server.peakMb());
  }
  for (const [name, transport] of Object.entries(TRANSPORTS)) {
    const startedAt = performance.now();
    await session.sync(KEY, transport);
    figures.set(`\`syncArchive\` with nothing missing, over ${name}, ms`, performance.now() - startedAt);
  }
  figures.set("Peak MB at the end", server.peakMb());
  await session.restart();
  const restartedAt = performance.now();
  await session.ask(KEY, questions[SCORES_AND_COVERAGE] as string);
  figures.set("The first scores and coverage after a restart, ms", performance.now() - restartedAt);
  figures.set("Peak MB after that restart", session.server.peakMb());
  await session.stop();
  return figures;
}

async function cpu(): Promise<void> {
  const [small, large] = [await cpuWith(150), await cpuWith(1_500)];
  printHeader(1, "100 results in each Run", "150 Runs", "1,500 Runs", "Target");
  for (const [name, few] of small) {
    const many = large.get(name) ?? Number.NaN;
    let target = "";
    if (name.startsWith(SCORES_AND_COVERAGE)) target = verdict("5 and 50", few <= 5 && many <= 50);
    if (name.startsWith("Peak")) target = verdict(256, many < 256);
    printRow(name, few, many, target);
  }
}

async function memory(): Promise<void> {
  printHeader(1, "Coverage of 100 Runs of 100 results", "Seconds", "Peak MB", "Target");
  for (const [name, keys, rowBytes] of [
    ["24 keys at once, 2 KB rows", 24, 2_000],
    ["One key, 50 KB rows", 1, 50_000],
  ] as const) {
    const { askUntilAnswered, server, stop } = await open(100, 100, rowBytes);
    const startedAt = performance.now();
    await Promise.all(
      Array.from({ length: keys }, (_, key) => askUntilAnswered(`sair_${key}`, `{ ${report(COVERAGE)} }`)),
    );
    printRow(
      name,
      (performance.now() - startedAt) / 1000,
      server.peakMb(),
      verdict(512, server.peakMb() < 512),
    );
    await stop();
  }
}

leaveCoreZero();
console.log(`${MACHINE}.`);
for (const [name, print] of Object.entries({ trips, cpu, memory }))
  if (process.argv.length === 2 || process.argv.includes(name)) await print();
