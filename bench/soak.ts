/** 200 keys, mixed operations and 2,000 subscribers against a faulty API, on loopback. Option: --seconds. */
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { printHeader, printRow } from "./load.ts";
import { GATEWAY, leaveCoreZero, MACHINE, startApi, startServer } from "./processes.ts";
import { type Result, TRANSPORTS } from "./subscribers.ts";

const KEYS = 200;
const SUBSCRIBERS_PER_KEY = 10;
const MAX_RESIDENT_MB = 512;
const SIGNED_RUN = "status params { solverName }";
const SIGNED_USAGE = "credits { policy available }";

const OPERATIONS = [
  `{ usage { ${SIGNED_USAGE} preflight(problemCount: 3) { fits } } }`,
  `{ run(id: "live-0") { ${SIGNED_RUN} results { edges { node { errorSnippet } } } } }`,
  `{ usage { ${SIGNED_USAGE} } runs { edges { node { ${SIGNED_RUN} } } } }`,
  '{ run(id: "done-1") { params { solverName solverCode problems { lhsText proofPolicy { allowedDeclarationPrefixes } } } } }',
  `mutation { createRun(input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] }) { usage { ${SIGNED_USAGE} } } }`,
];
const SUBSCRIPTIONS = [
  `subscription { runUpdated(id: "live-0") { ${SIGNED_RUN} } }`,
  `subscription { runUpdated(id: "live-1") { ${SIGNED_RUN} usage { llmCalls } } }`,
  `subscription { usageUpdated { ${SIGNED_USAGE} } }`,
];

const seconds = Number(
  parseArgs({ options: { seconds: { type: "string", default: "300" } } }).values.seconds,
);
leaveCoreZero();
const api = await startApi("faulty-api.ts");
const gateway = await startServer(0, GATEWAY, { SAIR_API_URL: api.origin });

const totals = {
  Operations: 0,
  Events: 0,
  "Signed values checked": 0,
  "Values of another key": 0,
  "Uncoded errors": 0,
  "Broken requests": 0,
};
const errorsByCode = new Map<string, number>();
const endsAt = performance.now() + seconds * 1000;
const isOver = () => performance.now() > endsAt;
const pick = <Item>(items: Item[]) => items[Math.floor(Math.random() * items.length)] as Item;
const closers = new Set<() => void>();

function check(key: string, result: Result): void {
  for (const [signature] of JSON.stringify(result.data ?? null).matchAll(/sair_soak_\d+/g)) {
    totals[signature === key ? "Signed values checked" : "Values of another key"]++;
  }
  for (const { extensions: { code } = {} } of result.errors ?? []) {
    if (!code || code === "INTERNAL_SERVER_ERROR") totals["Uncoded errors"]++;
    else errorsByCode.set(code, (errorsByCode.get(code) ?? 0) + 1);
  }
}

async function keepAsking(key: string): Promise<void> {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  for (await delay(Math.random() * 4_000); !isOver(); await delay(Math.random() * 4_000)) {
    try {
      const response = await fetch(gateway.url, {
        method: "POST",
        headers,
        body: JSON.stringify({ query: pick(OPERATIONS) }),
      });
      check(key, (await response.json()) as Result);
      totals.Operations++;
    } catch {
      totals["Broken requests"]++;
    }
  }
}

/** A subscriber that leaves now and then, and comes back whenever its stream has ended. */
async function keepSubscribing(key: string): Promise<void> {
  for (await delay(Math.random() * 5_000); !isOver(); await delay(Math.random() * 1_000)) {
    const onResult = (result: Result) => {
      totals.Events++;
      check(key, result);
    };
    await new Promise<void>((resolve) => {
      const onEnd = () => {
        clearTimeout(leaving);
        closers.delete(close);
        resolve();
      };
      const close = pick(Object.values(TRANSPORTS))({
        url: gateway.url,
        key,
        query: pick(SUBSCRIPTIONS),
        onResult,
        onEnd,
      });
      const leaving = setTimeout(close, Math.random() * 240_000);
      closers.add(close);
    });
  }
}

const keys = Array.from({ length: KEYS }, (_, index) => `sair_soak_${index}`);
const users = keys.flatMap((key) => [
  keepAsking(key),
  ...Array.from({ length: SUBSCRIBERS_PER_KEY }, () => keepSubscribing(key)),
]);

console.log(
  `${MACHINE}. ${KEYS} keys and ${KEYS * SUBSCRIBERS_PER_KEY} subscribers for ${seconds} s, on default settings.`,
);
printHeader(0, "Seconds", "Resident MB", "Open streams");
for (let tenth = 1; tenth <= 10 && gateway.isAlive(); tenth++) {
  await delay(seconds * 100);
  printRow((seconds * tenth) / 10, gateway.residentMb(), closers.size);
}
const peakMb = gateway.peakMb();
for (const close of closers) close();
await Promise.all(users);

printHeader(1, "Total", "Count");
const apiCalls = await api.calls();
for (const row of [...Object.entries(totals), ...errorsByCode, ["API calls", apiCalls], ["Peak MB", peakMb]])
  printRow(...row);
const faults = totals["Values of another key"] + totals["Uncoded errors"] + totals["Broken requests"];
const hasPassed =
  gateway.isAlive() && faults === 0 && totals["Signed values checked"] > 0 && peakMb < MAX_RESIDENT_MB;
console.log(hasPassed ? "\nPassed." : "\nFailed.");
await Promise.all([gateway.stop(), api.stop()]);
process.exit(hasPassed ? 0 : 1);
