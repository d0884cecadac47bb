/** The gateway alone, on everything that the comparison leaves out. Arguments pick cases by a part of their name. */
import { getIntrospectionQuery } from "graphql";
import { request } from "undici";
import { RUN_FIELDS } from "../test/support/fixtures.ts";
import { TRANSPORTS } from "./clients.ts";
import { RUNS } from "./data.ts";
import { fanOut, watchHistory } from "./fan-out.ts";
import { applyLoad, asking, measure, type Workload } from "./load.ts";
import { leaveCoreZero, MACHINE, type Server, startApi, startGateway } from "./processes.ts";
import { printHeader, printRow } from "./tables.ts";
import { PROGRESS_FIELDS, WORKLOADS } from "./workloads.ts";

const WARM_UP_SECONDS = 2;
const SECONDS = 1.5;

const gzipKey = (request: number) => `gzip_${request}`;
const oneKey = () => "sair_one";
const history = (first: number, fields: string) =>
  `{ runs(first: ${first}) { edges { node { ${fields} } } } }`;
const results = (first: number) =>
  `{ run(id: "done") { results(first: ${first}) { edges { node { accepted verdict elapsedMs record problem { lhsText rhsText } } } } } }`;
const problems = (first: number) =>
  `{ problems(setId: "normal", first: ${first}) { edges { node { problemId record } } } }`;
const creating = (solverCode: string) =>
  asking("mutation ($input: CreateRunInput!) { createRun(input: $input) { runId } }", {
    variables: { input: { solverName: "s", solverCode, allowedModels: [], problemIds: ["p"] } },
  });
const aliases = (count: number) => Array.from({ length: count }, (_, index) => `a${index}:id`).join(" ");

const CASES: Record<string, Workload> = {
  "First execution, 4 fields": asking((n) => `query Q${n} { usage { credits { available resetsAt } } }`),
  "First execution, 55 fields": asking((n) => `query Q${n} { run(id: "small") { ${RUN_FIELDS} } }`),
  "First execution, 1,600 fields": asking((n) => `query Q${n} { usage { ${aliases(1_600)} } }`),
  "First execution, one field 4,900 times": asking((n) => `query Q${n} { usage { ${"id ".repeat(4_900)} } }`),
  Introspection: asking(getIntrospectionQuery()),
  "History, 25 ids": asking(history(25, "id")),
  "History, 25 summaries, none archived": asking(history(25, PROGRESS_FIELDS)),
  "History, 25 summaries, all archived": asking(history(25, PROGRESS_FIELDS), { key: oneKey }),
  "Results, 10 of an archived Run": asking(results(10), { key: oneKey }),
  "Results, 100 of an archived Run": asking(results(100), { key: oneKey }),
  "Problems, 10 of a cached set": asking(problems(10), { key: oneKey }),
  "Problems, 1,000 of an unread set": asking(problems(1_000)),
  "Comparison of two archived Runs": asking(
    '{ run(id: "done-1") { comparedWith(runId: "done-2") { problemId change } } }',
    { key: oneKey },
  ),
  apiStatus: asking("{ apiStatus { callsRemaining } }"),
  Preflight: asking("{ usage { preflight(problemCount: 50) { fits maxProblems obstacles { message } } } }"),
  "createRun, small solver": creating("pass"),
  "createRun, 500 KB solver": creating(RUNS.large10.params.solverCode.slice(0, 425_000)),
  "gzip from the API, small": { ...WORKLOADS.small, key: gzipKey },
  "gzip from the API, progress": { ...WORKLOADS.progress, key: gzipKey },
  Dashboard: WORKLOADS.dashboard,
  "Usual Run, progress": WORKLOADS.progress,
  "Ten times the Run, progress": asking(`{ run(id: "large10") { ${PROGRESS_FIELDS} } }`),
  "Usual Run, whole": WORKLOADS.whole,
  "Ten times the Run, whole": asking(`{ run(id: "large10") { ${RUN_FIELDS} } }`),
};

leaveCoreZero();
const api = await startApi("stub-api.ts");
const isWanted = (name: string) =>
  process.argv.length === 2 || process.argv.slice(2).some((part) => name.includes(part));

async function withGateway(
  name: string,
  figuresOf: (gateway: Server) => Promise<(string | number)[]>,
): Promise<void> {
  if (!isWanted(name)) return;
  const gateway = await startGateway(api.origin);
  printRow(name, ...(await figuresOf(gateway)));
  await gateway.stop();
}

async function loadGraphiql({ url }: Server): Promise<[ms: number, kilobytes: number]> {
  const startedAt = performance.now();
  const page = await (await fetch(url, { headers: { accept: "text/html" } })).text();
  const fetchAsset = async ([path]: RegExpExecArray) =>
    (await (await request(url + path, { headers: { "accept-encoding": "gzip" } })).body.bytes()).length;
  const sizes = await Promise.all([...page.matchAll(/\?graphiql=[\d.]+-graphiql\.\w+/g)].map(fetchAsset));
  return [performance.now() - startedAt, sizes.reduce((sum, size) => sum + size, page.length) / 1000];
}

console.log(`${MACHINE}. One request at a time, ${WARM_UP_SECONDS} s of warm-up, ${SECONDS} s measured.`);
printHeader(1, "Case", "CPU µs/request", "Median ms", "p99 ms", "Peak MB", "API calls/request");
for (const [name, workload] of Object.entries(CASES)) {
  await withGateway(name, async (gateway) => {
    await applyLoad(gateway, workload, WARM_UP_SECONDS, 1);
    const { cpuPerRequest, medianMs, p99Ms, calls } = await measure(gateway, api, workload, SECONDS, 1);
    return [cpuPerRequest, medianMs, p99Ms, gateway.peakMb(), calls];
  });
}

printHeader(1, "One change to 1,000 subscribers", "Median ms", "Worst ms", "Peak MB");
for (const [name, subscribe] of Object.entries(TRANSPORTS))
  await withGateway(name, (gateway) => fanOut(gateway, api, subscribe));

if (isWanted("runsUpdated")) await watchHistory();

printHeader(1, "Start-up", "Ready ms", "Idle MB", "GraphiQL first ms", "GraphiQL later ms", "GraphiQL KB");
await withGateway("Default settings", async (gateway) => {
  const idleMb = gateway.residentMb();
  const [firstMs] = await loadGraphiql(gateway);
  return [gateway.readyMs, idleMb, firstMs, ...(await loadGraphiql(gateway))];
});

printHeader(1, "Resident MB after each fifth of", "1", "2", "3", "4", "5");
const GROWTH = [
  ["250,000 distinct keys", 250_000, asking("{ usage { id } }"), 16],
  ["2,000 distinct large documents", 2_000, asking((n) => `query Q${n} { usage { ${aliases(1_000)} } }`), 1],
] as const;
for (const [name, total, workload, connections] of GROWTH) {
  await withGateway(name, async (gateway) => {
    const samples: number[] = [];
    for (let sent = 0; samples.length < 5; ) {
      sent += (await applyLoad(gateway, workload, 0.2, connections)).requests;
      if (sent >= (total * (samples.length + 1)) / 5) samples.push(gateway.residentMb());
    }
    return samples;
  });
}
await api.stop();
