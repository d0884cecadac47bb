import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { codesOf } from "./support/client.ts";
import { pause } from "./support/clock.ts";
import { activeRun, finishedRun, usage } from "./support/fixtures.ts";
import { gatewayFor } from "./support/gateway.ts";
import { ok, rateLimit, refuse } from "./support/scripted-api.ts";

/** The timers that the gateway's own code has set and that are still due. */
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
      if (/\/src\/(base|caller|api|execution|gateway)\//.test(new Error().stack.split("\n")[2]))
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
});

test("interleaved keys, revocations and disconnects cross no keys and leak no timer", async () => {
  const revoked = new Set();
  let calls = 0;
  // Every key owns Runs with the same ids, and each Run is signed with its owner.
  const answer = (call) => {
    const changes = { params: { solverName: call.key }, usage: { llmCalls: ++calls } };
    const data = call.id ? (call.id === "finished" ? finishedRun : activeRun)(call.id, changes) : usage();
    const reply = revoked.has(call.key) ? refuse(401, "REVOKED") : ok(data, rateLimit(50_000, 60));
    setTimeout(() => reply(call), calls % 4);
  };
  const { as, api } = await gatewayFor({ "*": answer });
  const timers = trackTimers();
  let round = 0;
  let runsChecked = 0;
  let mostTimers = 0;

  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      round++;
      const [work, open, seen] = [[], [], []];
      for (const { action, who, id } of steps) {
        const key = `sair_${round}_${who}`;
        const [client, wasRevoked] = [as(key), revoked.has(key)];
        const fields = `(id: "${id}") { params { solverName } }`;
        const note = (result) => seen.push({ key, wasRevoked, result });
        if (action === "query") work.push(client.query(`{ run${fields} }`).then(note));
        if (action === "abandon")
          work.push(
            client.query(`{ run${fields} }`, {}, { signal: AbortSignal.timeout(2) }).then(note, () => {}),
          );
        if (action === "subscribe") {
          const stream = client.subscribe(`subscription { run: runUpdated${fields} }`);
          work.push(stream.ended.then((events) => events.forEach(note)));
          open.push(stream.close);
        }
        if (action === "socket") {
          const sink = { next: note, error() {}, complete() {} };
          const socket = client.webSocket();
          open.push(socket.subscribe({ query: `subscription { run: runUpdated${fields} }` }, sink));
        }
        if (action === "disconnect") open.shift()?.();
        if (action === "wait") await pause(8);
        if (action === "revoke") {
          revoked.add(key);
          // A call that the API accepted just before may still be in flight, and may rightly be shared.
          await pause(5);
          await client.query('{ usage { id } a: run(id: "active") { id } f: run(id: "finished") { id } }');
        }
      }
      await pause(20);
      mostTimers = Math.max(mostTimers, timers.size);
      for (const close of open) close();
      await Promise.all(work);

      for (const { key, wasRevoked, result } of seen) {
        if (result.data?.run) runsChecked++;
        if (result.data?.run && !wasRevoked) expect(result.data.run.params.solverName).toBe(key);
        else
          expect([result.data?.run ?? null, codesOf(result), revoked.has(key)]).toEqual([
            null,
            ["UNAUTHENTICATED"],
            true,
          ]);
      }
      await expect.poll(() => timers.size).toBe(0);
    }),
    { seed: 3, numRuns: 40, endOnFailure: true },
  );

  const callsAtEnd = api.calls.length;
  await pause();
  expect(api.calls).toHaveLength(callsAtEnd);
  expect(runsChecked).toBeGreaterThan(100);
  expect(mostTimers).toBeGreaterThan(0);
});
