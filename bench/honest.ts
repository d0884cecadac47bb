/** The soak's honest callers. The API may fail them, but the gateway must never turn one away. */
import { setTimeout as delay } from "node:timers/promises";
import { RUN_FIELDS } from "../test/support/fixtures.ts";
import { firstResult, post, type Result, TRANSPORTS } from "./clients.ts";
import { byIds, holdSubscriptions, takeEveryStream, times } from "./misbehaving.ts";

const SIGNED_RUN = "status params { solverName }";
const SIGNED_USAGE = "credits { policy available }";

const OPERATIONS = [
  `{ usage { ${SIGNED_USAGE} preflight(problemCount: 3) { fits } } apiStatus { nextPollAt } }`,
  `{ run(id: "live-0") { ${SIGNED_RUN} results(first: 3) { edges { node { accepted errorSnippet } } } } }`,
  `{ usage { ${SIGNED_USAGE} } runs { edges { node { ${SIGNED_RUN} } } } }`,
  '{ run(id: "done-1") { params { solverName solverCode problems { lhsText proofPolicy { allowedDeclarationPrefixes } } } } }',
  '{ solvers { solvers { name coverage(setId: "hard2") { untried } } } problems(setId: "hard2", first: 1) { edges { node { lhsName } } } }',
  `mutation { createRun(input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] }) { usage { ${SIGNED_USAGE} } } }`,
];
const SUBSCRIPTIONS = [
  `subscription { runUpdated(id: "live-0") { ${SIGNED_RUN} usage { llmCalls } } }`,
  `subscription { runsUpdated { edges { node { ${SIGNED_RUN} } } } }`,
  `subscription { usageUpdated { ${SIGNED_USAGE} } }`,
];

const pick = <Item>(items: Item[]) => items[Math.floor(Math.random() * items.length)] as Item;

export interface Soak {
  url: string;
  isOver(): boolean;
  check(key: string, result: Result): void;
  onBroken(): void;
  /** What closes each open stream. */
  closers: Set<() => void>;
}

export async function keepAsking({ url, isOver, check, onBroken }: Soak, key: string): Promise<void> {
  for (await delay(Math.random() * 6_000); !isOver(); await delay(Math.random() * 6_000)) {
    await post({ url, key, query: pick(OPERATIONS) }).then((result) => check(key, result), onBroken);
  }
}

function subscribeFor({ url, check, closers }: Soak, key: string, holdMs: number): Promise<void> {
  return new Promise((resolve) => {
    const onEnd = () => {
      clearTimeout(leaving);
      closers.delete(close);
      resolve();
    };
    const onResult = (result: Result) => check(key, result);
    const close = pick(Object.values(TRANSPORTS))({ url, key, query: pick(SUBSCRIPTIONS), onResult, onEnd });
    const leaving = setTimeout(close, holdMs);
    closers.add(close);
  });
}

/** A subscriber that leaves now and then, and comes back whenever its stream has ended. */
export async function keepSubscribing(soak: Soak, key: string): Promise<void> {
  for (await delay(Math.random() * 5_000); !soak.isOver(); await delay(Math.random() * 1_000)) {
    await subscribeFor(soak, key, Math.random() * 240_000);
  }
}

let newKeys = 0;
const withNewKeys = (count: number, use: (key: string) => Promise<unknown>) =>
  Promise.all(times(count, () => use(`heavy_soak_${newKeys++}`)));

/** Large, but within the limits. They follow one another, since together they would be over MAX_STREAMS. */
export const HEAVY: Record<string, (soak: Soak) => Promise<unknown>> = {
  "2 keys ask for the problem ids of 250 Runs": ({ url, check }) =>
    withNewKeys(2, async (key) =>
      check(key, await post({ url, key, ...byIds("params { problems { problemId } }", 250) })),
    ),
  "16 keys read all of 20 Runs over WebSocket": ({ url, check }) =>
    withNewKeys(16, async (key) => check(key, await firstResult({ url, key, ...byIds(RUN_FIELDS, 20) }))),
  "10 keys watch 100 Runs with slow results": ({ url, check }) => {
    const queries = times(
      100,
      (n) => `subscription { runUpdated(id: "live-${n}") { results { totalCount } } }`,
    );
    return withNewKeys(10, (key) =>
      holdSubscriptions(url, key, queries, 10_000, (message) => {
        const { type, payload } = JSON.parse(String(message));
        if (payload) check(key, type === "error" ? { errors: payload } : payload);
      }),
    );
  },
  "1,400 more subscribers": (soak) =>
    withNewKeys(140, (key) =>
      Promise.all(times(10, () => delay(Math.random() * 5_000).then(() => subscribeFor(soak, key, 10_000)))),
    ),
  "Beside them, one key opens 2,500 subscriptions": ({ url }) => takeEveryStream(url),
};
