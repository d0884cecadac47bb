/**
 * Honest callers beside misbehaving ones, against a faulty API, all on loopback.
 * Options: --seconds, and --lane (0 to 3) to run only that lane beside the 200 keys.
 */
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { post, type Result } from "./clients.ts";
import { HEAVY, keepAsking, keepSubscribing, type Soak } from "./honest.ts";
import { MISBEHAVING, times } from "./misbehaving.ts";
import { busyMicroseconds, leaveCoreZero, MACHINE, startApi, startGateway } from "./processes.ts";
import { printHeader, printRow } from "./tables.ts";

const KEYS = 200;
const SUBSCRIBERS_PER_KEY = 3;
const MAX_RESIDENT_MB = 512;
const REFUSALS = ["OVERLOADED", "LIMIT_EXCEEDED"];

const { values: flags } = parseArgs({
  options: { seconds: { type: "string", default: "300" }, lane: { type: "string", multiple: true } },
});
const seconds = Number(flags.seconds);
leaveCoreZero();
const api = await startApi("faulty-api.ts");
const gateway = await startGateway(api.origin, {
  // The command only logs these, and here they must fail the run.
  NODE_OPTIONS: "--unhandled-rejections=strict",
});

const totals = {
  "Honest answers and events": 0,
  "Signed values checked": 0,
  "Errors passed on from the API": 0,
};
const faults = {
  "Honest callers refused": 0,
  "Values of another key": 0,
  "Uncoded errors": 0,
  "Broken requests": 0,
};
const rounds = new Map<string, number[]>();
const endsAt = performance.now() + seconds * 1000;

function refuse(key: string, message: string): void {
  if (faults["Honest callers refused"]++ < 20)
    console.error(`${key} was refused at ${Math.round(process.uptime())} s: ${message}`);
}

function check(key: string, { data, errors = [] }: Result): void {
  totals["Honest answers and events"]++;
  for (const [signature] of JSON.stringify(data ?? null).matchAll(/[a-z]+_soak_\d+/g)) {
    if (signature === key) totals["Signed values checked"]++;
    else faults["Values of another key"]++;
  }
  for (const { message, extensions: { code } = {} } of errors) {
    if (!code || code === "INTERNAL_SERVER_ERROR") faults["Uncoded errors"]++;
    else if (REFUSALS.includes(code)) refuse(key, message);
    else totals["Errors passed on from the API"]++;
  }
}

const soak: Soak = {
  url: gateway.url,
  isOver: () => performance.now() > endsAt || !gateway.isAlive(),
  check,
  onBroken: () => faults["Broken requests"]++,
  closers: new Set(),
};

async function inTurn<Given>(
  lane: Record<string, (given: Given) => Promise<unknown>>,
  given: Given,
): Promise<void> {
  while (!soak.isOver()) {
    for (const [name, act] of Object.entries(lane)) {
      await delay(3_000);
      if (soak.isOver()) return;
      const startedAt = performance.now();
      await act(given).catch((error: Error) => {
        console.error(`${name}: ${error.message}`);
        soak.onBroken();
      });
      rounds.set(name, [...(rounds.get(name) ?? []), (performance.now() - startedAt) / 1000]);
    }
  }
}

/** How long the process keeps a request waiting that needs nothing of the API. */
const waitsMs: number[] = [];
async function keepProbing(): Promise<void> {
  for (; !soak.isOver(); await delay(200)) {
    const startedAt = performance.now();
    await post({ url: gateway.url, key: "sair_probe", query: "{ __typename }" }).catch(soak.onBroken);
    waitsMs.push(performance.now() - startedAt);
  }
}

const lanes = [() => inTurn(HEAVY, soak), ...MISBEHAVING.map((lane) => () => inTurn(lane, gateway.url))];
const callers = [
  keepProbing(),
  ...times(KEYS, (index) => `sair_soak_${index}`).flatMap((key) => [
    keepAsking(soak, key),
    ...times(SUBSCRIBERS_PER_KEY, () => keepSubscribing(soak, key)),
  ]),
  ...lanes.filter((_, index) => flags.lane?.includes(`${index}`) ?? true).map((run) => run()),
];

console.log(
  `${MACHINE}. ${KEYS} keys and ${KEYS * SUBSCRIBERS_PER_KEY} subscribers for ${seconds} s, on default settings.`,
);
// The CPU columns and the script's own delay tell a slow gateway from a busy machine or an overloaded script.
printHeader(
  0,
  "Seconds",
  "Resident MB",
  "Gateway's CPU %",
  "Others on its core %",
  "Load's core %",
  "Script's worst delay, ms",
);
const scriptDelay = monitorEventLoopDelay();
scriptDelay.enable();
const cpuTimes = () => [
  gateway.cpuMicroseconds(),
  busyMicroseconds(0) - gateway.cpuMicroseconds(),
  busyMicroseconds(1),
];
for (let tenth = 1; tenth <= 10; tenth++) {
  const [before, startedAt] = [cpuTimes(), performance.now()];
  await delay(seconds * 100);
  if (!gateway.isAlive()) throw new Error("The gateway crashed");
  const elapsedMs = performance.now() - startedAt;
  const percents = cpuTimes().map((time, index) =>
    Math.max(0, Math.round((time - (before[index] ?? 0)) / elapsedMs / 10)),
  );
  printRow((seconds * tenth) / 10, gateway.residentMb(), ...percents, scriptDelay.max / 1e6);
  scriptDelay.reset();
}
for (const close of soak.closers) close();
await Promise.all(callers);
const peakMb = gateway.peakMb();

printHeader(1, "Caller", "Rounds", "Longest, s");
for (const [name, lengths] of rounds) printRow(name, lengths.length, Math.max(...lengths));
printHeader(1, "Total", "Count");
waitsMs.sort((a, b) => a - b);
printRow("A trivial query, median ms", waitsMs[waitsMs.length >> 1] ?? 0);
printRow("A trivial query, 99th percentile ms", waitsMs[Math.floor(waitsMs.length * 0.99)] ?? 0);
printRow("A trivial query, worst ms", waitsMs.at(-1) ?? 0);
for (const row of Object.entries({ ...totals, "API calls": await api.calls(), ...faults, "Peak MB": peakMb }))
  printRow(...row);
const isFaultless = Object.values(faults).every((count) => count === 0);
const hasPassed =
  gateway.isAlive() && isFaultless && totals["Signed values checked"] > 0 && peakMb < MAX_RESIDENT_MB;
console.log(hasPassed ? "\nPassed." : "\nFailed.");
await Promise.all([gateway.stop(), api.stop()]);
process.exit(hasPassed ? 0 : 1);
