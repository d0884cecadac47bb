/** Many subscribers with one key. */
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { type Result, TRANSPORTS } from "./clients.ts";
import { type Api, type Server, startApi, startGateway } from "./processes.ts";
import { printHeader, printRow, verdict } from "./tables.ts";

const SUBSCRIBERS = 1_000;

/** The median and the worst time for a change of one Run to reach every subscriber, and the peak memory. */
export async function fanOut(
  gateway: Server,
  api: Api,
  subscribe: (typeof TRANSPORTS)["WebSocket"],
): Promise<number[]> {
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
    await api.control("advance");
    const lastArrival = performance.timeOrigin + (await allArrived());
    times.push(lastArrival - (await api.control("lastCallAt")));
  }
  for (const close of closers) close();
  times.sort((a, b) => a - b);
  return [times[2] ?? 0, times[4] ?? 0, gateway.peakMb()];
}

type Page = { nodes: { progress: { completedProblems: number } }[] };

/** The CPU ms and peak MB for subscribers to join, and to see 25 active Runs change three times. */
async function historyCost(subscribers: number): Promise<[number, number]> {
  const api = await startApi("account-api.ts", { RUNS: 25, PROBLEMS: 10, ACTIVE: 1 });
  const gateway = await startGateway(api.origin, { POLL_INTERVAL_MS: "500" });
  const query = "subscription { runsUpdated(first: 25) { nodes { progress { completedProblems } } } }";
  const cpuBefore = gateway.cpuMicroseconds();
  const shown = Array<number>(subscribers).fill(-1);
  let ended = 0;
  const closers = shown.map((_, index) => {
    const onResult = ({ data, errors }: Result) => {
      assert(data && !errors, JSON.stringify(errors));
      shown[index] = Math.min(
        ...(data.runsUpdated as Page).nodes.map(({ progress }) => progress.completedProblems),
      );
    };
    return TRANSPORTS.WebSocket({ url: gateway.url, key: "sair_one", query, onResult, onEnd: () => ended++ });
  });
  for (let changes = 0; changes <= 3; changes++) {
    if (changes > 0) await api.control("advance");
    for (; shown.some((count) => count < changes); await delay(10))
      assert.equal(ended, 0, "A subscriber was dropped");
  }
  const cost: [number, number] = [(gateway.cpuMicroseconds() - cpuBefore) / 1000, gateway.peakMb()];
  for (const close of closers) close();
  await Promise.all([gateway.stop(), api.stop()]);
  return cost;
}

export async function watchHistory(): Promise<void> {
  printHeader(1, "`runsUpdated` over 25 active Runs", "CPU ms", "Peak MB", "Target");
  const [few, many] = [await historyCost(50), await historyCost(400)];
  printRow("50 subscribers", ...few, "");
  printRow("400 subscribers", ...many, verdict("8 times the CPU of 50", many[0] <= 8 * few[0]));
  printRow("1,800 subscribers, none dropped", ...(await historyCost(1_800)), "");
}
