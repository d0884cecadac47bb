/** The gateway alone, on everything that the comparison leaves out. Arguments pick cases by a part of their name. */
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { getIntrospectionQuery } from "graphql";
import { request } from "undici";
import { RUN_FIELDS } from "../test/support/fixtures.ts";
import { TRANSPORTS } from "./clients.ts";
import { RUNS } from "./data.ts";
import { applyLoad, measureWarm, printHeader, printRow, type Workload } from "./load.ts";
import { GATEWAY, leaveCoreZero, MACHINE, type Server, startApi, startServer } from "./processes.ts";
import { COVERAGE, PROGRESS_FIELDS, WORKLOADS } from "./workloads.ts";

const SECONDS = 3;
const SUBSCRIBERS = 1_000;

function asking(
  query: string | ((request: number) => string),
  options: { variables?: object; key?: Workload["key"] } = {},
): Workload {
  const fixed = typeof query === "string" && JSON.stringify({ query, variables: options.variables });
  return {
    body: (request) => fixed || JSON.stringify({ query: typeof query === "string" ? query : query(request) }),
    key: options.key ?? ((request) => `sair_${request}`),
    check: ({ data, errors }) =>
      assert(data && !errors && !Object.values(data).includes(null), JSON.stringify(errors)),
  };
}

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

/** The first reads the Runs alone, since with their results they would be over the limit on calls. */
let reports = 0;

const CASES: Record<string, Workload> = {
  "First execution, 4 fields": asking((n) => `query Q${n} { usage { credits { available resetsAt } } }`),
  "First execution, 55 fields": asking((n) => `query Q${n} { run(id: "small") { ${RUN_FIELDS} } }`),
  "First execution, 1,600 fields": asking((n) => `query Q${n} { usage { ${aliases(1_600)} } }`),
  "First execution, one field 4,900 times": asking((n) => `query Q${n} { usage { ${"id ".repeat(4_900)} } }`),
  Introspection: asking(getIntrospectionQuery()),
  "History, 25 ids": asking(history(25, "id")),
  "History, 25 summaries, none kept": asking(history(25, PROGRESS_FIELDS)),
  "History, 25 summaries, all kept": asking(history(25, PROGRESS_FIELDS), { key: oneKey }),
  "Results, 10 of a kept Run": asking(results(10), { key: oneKey }),
  "Results, 100 of a kept Run": asking(results(100), { key: oneKey }),
  "Problems, 10 of a kept set": asking(problems(10), { key: oneKey }),
  "Problems, 1,000 of a set not kept": asking(problems(1_000)),
  "Comparison of two kept Runs": asking(
    '{ run(id: "done-1") { comparedWith(runId: "done-2") { problemId change } } }',
    { key: oneKey },
  ),
  "Solvers and coverage, 150 kept Runs": asking(
    () => (reports++ === 0 ? "{ solvers(runs: 150) { runCount } }" : COVERAGE),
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
  measure: (gateway: Server) => Promise<(string | number)[]>,
): Promise<void> {
  if (!isWanted(name)) return;
  const gateway = await startServer(0, GATEWAY, { SAIR_API_URL: api.origin });
  printRow(name, ...(await measure(gateway)));
  await gateway.stop();
}

async function fanOut(gateway: Server, subscribe: (typeof TRANSPORTS)["WebSocket"]): Promise<number[]> {
  const query =
    'subscription { runUpdated(id: "live") { status progress { completedProblems totalProblems } } }';
  const arrivals: number[] = [];
  const onResult = ({ data }: { data?: unknown }) => assert(data && arrivals.push(performance.now()));
  const allArrived = async () => {
    while (arrivals.length < SUBSCRIBERS) await delay(5);
    return Math.max(...arrivals.splice(0));
  };
  const closers = Array.from({ length: SUBSCRIBERS }, () =>
    subscribe({ url: gateway.url, key: "sair_one", query, onResult }),
  );
  await allArrived();
  const times: number[] = [];
  for (let change = 0; change < 5; change++) {
    await (await fetch(`${api.origin}/advance`)).text();
    const lastArrival = performance.timeOrigin + (await allArrived());
    times.push(lastArrival - Number(await (await fetch(`${api.origin}/last-call`)).text()));
  }
  for (const close of closers) close();
  times.sort((a, b) => a - b);
  return [times[2] ?? 0, times[4] ?? 0, gateway.peakMb()];
}

async function loadGraphiql({ url }: Server): Promise<[ms: number, kilobytes: number]> {
  const startedAt = performance.now();
  const page = await (await fetch(url, { headers: { accept: "text/html" } })).text();
  const fetchAsset = async ([path]: RegExpExecArray) =>
    (await (await request(url + path, { headers: { "accept-encoding": "gzip" } })).body.bytes()).length;
  const sizes = await Promise.all([...page.matchAll(/\?graphiql=[\d.]+-graphiql\.\w+/g)].map(fetchAsset));
  return [performance.now() - startedAt, sizes.reduce((sum, size) => sum + size, page.length) / 1000];
}

console.log(`${MACHINE}. One request at a time, ${SECONDS} s of warm-up, ${SECONDS} s measured.`);
printHeader(1, "Case", "CPU µs/request", "Median ms", "p99 ms", "Peak MB", "API calls/request");
for (const [name, workload] of Object.entries(CASES)) {
  await withGateway(name, async (gateway) => {
    const { cpuPerRequest, medianMs, p99Ms, peakMb, calls } = await measureWarm(
      gateway,
      api,
      workload,
      SECONDS,
      1,
    );
    return [cpuPerRequest, medianMs, p99Ms, peakMb, calls];
  });
}

printHeader(1, "One change to 1,000 subscribers", "Median ms", "Worst ms", "Peak MB");
for (const [name, subscribe] of Object.entries(TRANSPORTS))
  await withGateway(name, (gateway) => fanOut(gateway, subscribe));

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
