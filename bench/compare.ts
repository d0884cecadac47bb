/** The gateway beside its peers. Options: --seconds, --rounds, and --workload or --only to run a part. */
import { parseArgs } from "node:util";
import { CACHING_PEER, CONTENDERS, OURS } from "./contenders.ts";
import { measureWarm, printHeader, printRow, type Workload } from "./load.ts";
import { leaveCoreZero, MACHINE, startApi } from "./processes.ts";
import { compareTrips, timeOtherTrips } from "./trips.ts";
import { WORKLOADS } from "./workloads.ts";

const CONNECTIONS = 16;

const { values: flags } = parseArgs({
  options: {
    seconds: { type: "string", default: "5" },
    rounds: { type: "string", default: "3" },
    workload: { type: "string", multiple: true },
    only: { type: "string", multiple: true },
  },
});
const seconds = Number(flags.seconds);

leaveCoreZero();
if (flags.workload?.includes("trips") ?? true) {
  await compareTrips();
  await timeOtherTrips();
}
const api = await startApi("stub-api.ts");

async function measure(start: (typeof CONTENDERS)[string], workload: Workload) {
  const server = await start(api.origin);
  const measured = await measureWarm(server, api, workload, seconds, CONNECTIONS);
  await server.stop();
  return measured;
}

console.log(
  `\n${MACHINE}. ${CONNECTIONS} connections, ${seconds} s of warm-up, ${seconds} s measured, median of ${flags.rounds}.`,
);
printHeader(
  2,
  "Workload",
  "Gateway",
  "Requests/s",
  "CPU µs/request",
  "Over ours",
  "p99 ms",
  "Peak MB",
  "API calls/request",
);

for (const [workloadName, workload] of Object.entries(WORKLOADS)) {
  if (flags.workload && !flags.workload.includes(workloadName)) continue;
  const contenders = Object.entries(CONTENDERS)
    .filter(
      ([name]) =>
        (name !== CACHING_PEER || workloadName === "dashboard") && (flags.only?.includes(name) ?? true),
    )
    .map(([name, start]) => ({ name, start, rounds: [] as Awaited<ReturnType<typeof measure>>[] }));
  // Contenders take turns, so that a slow spell of the machine falls on all of them.
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const { start, rounds } of contenders) rounds.push(await measure(start, workload));
  }
  let ours = Number.NaN;
  for (const { name, rounds } of contenders) {
    const median = rounds.sort((a, b) => a.cpuPerRequest - b.cpuPerRequest)[Math.floor(rounds.length / 2)];
    if (!median) continue;
    const { perSecond, cpuPerRequest, p99Ms, peakMb, calls } = median;
    if (name === OURS) ours = cpuPerRequest;
    printRow(workloadName, name, perSecond, cpuPerRequest, cpuPerRequest / ours, p99Ms, peakMb, calls);
  }
}
await api.stop();
