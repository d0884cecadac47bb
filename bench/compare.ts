/** CPU beside the peers. Options: --seconds, --rounds, and --workload or --only to run a part. */
import { parseArgs } from "node:util";
import { BY_HAND, CACHING_PEER, CONTENDERS, OURS } from "./contenders.ts";
import { applyLoad, measure } from "./load.ts";
import { leaveCoreZero, MACHINE, type Server, startApi } from "./processes.ts";
import { median, printHeader, printRow, verdict } from "./tables.ts";
import { WORKLOADS } from "./workloads.ts";

const CONNECTIONS = 16;
const WARM_UP_SECONDS = 5;
/** The least that a peer's CPU per request may be, as a multiple of the command's. */
const FLOORS: Record<string, Record<string, number>> = {
  small: { Mercurius: 0.45, [BY_HAND]: 2 },
  progress: { Tailcall: 2.5, [BY_HAND]: 2 },
  whole: { Tailcall: 1.3, [BY_HAND]: 2 },
  dashboard: { Tailcall: 150, [BY_HAND]: 2 },
};

const { values: flags } = parseArgs({
  options: {
    seconds: { type: "string", default: "4" },
    rounds: { type: "string", default: "5" },
    workload: { type: "string", multiple: true },
    only: { type: "string", multiple: true },
  },
});
const seconds = Number(flags.seconds);

leaveCoreZero();
const api = await startApi("stub-api.ts");
console.log(`${MACHINE}. ${CONNECTIONS} connections. The median of ${flags.rounds} rounds of ${seconds} s.`);
printHeader(
  2,
  "Workload",
  "Gateway",
  "Requests/s",
  "CPU µs/request",
  "Over ours",
  "Floor",
  "p99 ms",
  "Peak MB",
  "API calls/request",
);

for (const [workloadName, workload] of Object.entries(WORKLOADS)) {
  if (flags.workload && !flags.workload.includes(workloadName)) continue;
  const running: { name: string; server: Server; rounds: Awaited<ReturnType<typeof measure>>[] }[] = [];
  for (const [name, start] of Object.entries(CONTENDERS)) {
    if ((name === CACHING_PEER && workloadName !== "dashboard") || flags.only?.includes(name) === false)
      continue;
    const server = await start(api.origin);
    await applyLoad(server, workload, WARM_UP_SECONDS, CONNECTIONS);
    running.push({ name, server, rounds: [] });
  }
  // They take turns and are compared round by round, so that a slow spell of the machine falls on all of them.
  for (let round = 0; round < Number(flags.rounds); round++) {
    for (const { server, rounds } of running)
      rounds.push(await measure(server, api, workload, seconds, CONNECTIONS));
  }
  const ours = running.find(({ name }) => name === OURS)?.rounds;
  for (const { name, server, rounds } of running) {
    const of = (figure: keyof (typeof rounds)[number]) => median(rounds.map((round) => round[figure]));
    const ratio = median(
      rounds.map(({ cpuPerRequest }, round) => cpuPerRequest / Number(ours?.[round]?.cpuPerRequest)),
    );
    const floor = ours && FLOORS[workloadName]?.[name];
    const met = floor ? verdict(floor, ratio >= floor) : "";
    printRow(
      workloadName,
      name,
      of("perSecond"),
      of("cpuPerRequest"),
      ratio,
      met,
      of("p99Ms"),
      server.peakMb(),
      of("calls"),
    );
    await server.stop();
  }
}
await api.stop();
