import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { codesOf } from "../support/client.ts";
import { quiet } from "../support/clock.ts";
import { activeRun, finishedRun, snapshots, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok, rateLimit, refuse } from "../support/scripted-api.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

/** The gateway's own timers that are still due. The check for stalled clients is left out: idle connections keep it. */
function trackTimers() {
  const due = new Set();
  const { setTimeout: realSetTimeout, setInterval: realSetInterval, clearTimeout: realClear } = globalThis;
  const tracking =
    (real, repeats) =>
    (callback, ...rest) => {
      const timer = real(() => {
        if (!repeats) due.delete(timer);
        callback(...rest.slice(1));
      }, rest[0]);
      if (
        /\/src\/(base|caller|api|limits|loaders|gateway)\/(?!stalled-clients)/.test(
          new Error().stack.split("\n")[2],
        )
      )
        due.add(timer);
      return timer;
    };
  const clear = (timer) => {
    due.delete(timer);
    realClear(timer);
  };
  vi.stubGlobal("setTimeout", tracking(realSetTimeout, false));
  vi.stubGlobal("setInterval", tracking(realSetInterval, true));
  vi.stubGlobal("clearTimeout", clear).stubGlobal("clearInterval", clear);
  onTestFinished(() => vi.unstubAllGlobals());
  return due;
}

const step = fc.record({
  action: fc.constantFrom(
    "query",
    "query",
    "abandon",
    "subscribe",
    "subscribe",
    "socket",
    "disconnect",
    "revoke",
    "wait",
  ),
  who: fc.nat(2),
  id: fc.constantFrom("finished", "active"),
  queryIndex: fc.nat(4),
  isOnDisk: fc.boolean(),
});

const SIGNED = `unsolvedProblemIds params { solverName solverCode problems { problemId } }
  results { edges { node { errorSnippet } } }`;
const LISTED =
  "edges { node { unsolvedProblemIds params { solverName } results { edges { node { errorSnippet } } } } }";
const queriesFor = (id) => [
  `{ run(id: "${id}") { ${SIGNED} } }`,
  `{ runs { ${LISTED} } }`,
  `{ runs { ${LISTED} } }`,
  '{ solvers { solvers { name coverage(setId: "hard2") { errored } } } }',
  '{ problems(setId: "hard2") { edges { node { problemId } } } }',
];

/** Every key owns the same ids, and each part of each answer is signed with its owner. */
function signedData({ route, id, key }, llmCalls) {
  const problems = [{ ...snapshots(1)[0], problemId: key }];
  const changes = {
    params: { solverName: key, solverCode: key.repeat(900), problems },
    progress: { completedProblems: 1 },
    summary: { accepted: 0, errors: 1 },
    usage: { llmCalls },
  };
  if (route === "/usage") return usage();
  if (route === "/runs") return { items: [{ runId: "active" }, { runId: "finished" }] };
  if (route.startsWith("/problem-sets")) return { items: [{ id: key }] };
  if (route.endsWith("/results")) return { items: [{ problemId: key, verdict: "error", errorSnippet: key }] };
  return (id === "finished" ? finishedRun : activeRun)(id, changes);
}

test("interleaved keys, revocations and disconnects cross no keys and leak no timer", async () => {
  const revoked = new Set();
  let calls = 0;
  const unanswered = new Map();
  const answer = (call) => {
    const isRevoked = revoked.has(call.key);
    const reply = isRevoked ? refuse(401, "REVOKED") : ok(signedData(call, ++calls), rateLimit(50_000, 60));
    const count = (change) =>
      unanswered.set(call.key, (unanswered.get(call.key) ?? 0) + (isRevoked ? 0 : change));
    count(1);
    setTimeout(() => {
      count(-1);
      reply(call);
    }, calls % 4);
  };
  // Two gateways share a folder, and the second keeps nothing anywhere else.
  const CACHE_DIR = temporaryFolder();
  const { api, ...inMemory } = await gatewayFor({ "*": answer }, { CACHE_DIR });
  const onDisk = await gatewayFor({}, { SAIR_API_URL: api.url, CACHE_DIR, CACHE_MAX_MB: "0" });
  const timers = trackTimers();
  /** Resolves once the API has answered the calls that it has by now. Feeds go on making more. */
  async function answersSoFar() {
    const sent = api.calls.map(({ response }) => response);
    await expect.poll(() => sent.every((response) => response.writableEnded)).toBe(true);
  }
  let round = 0;
  let runsChecked = 0;
  let mostTimers = 0;

  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      round++;
      const [queries, work, open, seen] = [[], [], [], []];
      for (const { action, who, id, queryIndex, isOnDisk } of steps) {
        const key = `sair_${round}_${who}`;
        const [client, wasRevoked] = [(isOnDisk ? onDisk : inMemory).as(key), revoked.has(key)];
        const query = queriesFor(id)[queryIndex];
        const subscription = `subscription { ${queryIndex < 3 ? `runUpdated(id: "${id}") { ${SIGNED} }` : `runsUpdated { ${LISTED} }`} }`;
        const note = (result) => seen.push({ key, wasRevoked, result });
        if (action === "query") queries.push(client.query(query).then(note));
        if (action === "abandon")
          work.push(client.query(query, {}, { signal: AbortSignal.timeout(2) }).then(note, () => {}));
        if (action === "subscribe") {
          const stream = client.subscribe(subscription);
          work.push(stream.ended.then((events) => events.forEach(note)));
          open.push(stream.close);
        }
        if (action === "socket") {
          const sink = { next: note, error() {}, complete() {} };
          const socket = client.webSocket();
          open.push(socket.subscribe({ query: subscription }, sink));
        }
        if (action === "disconnect") open.shift()?.();
        if (action === "wait") await Promise.all(queries).then(answersSoFar);
        if (action === "revoke") {
          revoked.add(key);
          // A call that the API accepted just before may still be in flight, and may rightly be shared.
          await expect.poll(() => unanswered.get(key) ?? 0).toBe(0);
          await quiet(api);
        }
      }
      await Promise.all(queries).then(answersSoFar);
      mostTimers = Math.max(mostTimers, timers.size);
      for (const close of open) close();
      await Promise.all(work);
      // The clients have closed, and the gateways have yet to hear of it.
      await quiet(api);

      for (const { key, wasRevoked, result } of seen) {
        const signatures = JSON.stringify(result).match(/sair_\d+_\d/g) ?? [];
        if (signatures.length > 0) runsChecked++;
        expect([...new Set(signatures)].filter((signature) => wasRevoked || signature !== key)).toEqual([]);
        expect(codesOf(result).filter((code) => code !== "UNAUTHENTICATED" || !revoked.has(key))).toEqual([]);
        expect(signatures.length + codesOf(result).length).toBeGreaterThan(0);
      }
      await expect.poll(() => timers.size).toBe(0);
    }),
    { seed: 3, numRuns: 40, endOnFailure: true },
  );

  const callsAtEnd = api.calls.length;
  await quiet(api);
  expect(api.calls).toHaveLength(callsAtEnd);
  expect(runsChecked).toBeGreaterThan(100);
  expect(readdirSync(CACHE_DIR).length).toBeGreaterThan(10);
  expect(mostTimers).toBeGreaterThan(0);
});
