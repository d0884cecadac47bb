/** Operations that come through `getEnveloped()`, and through none of our transports. */
import { describe, expect, test } from "vitest";
import { codesOf, collect } from "../support/client.ts";
import { activeRun, finishedRun, usage } from "../support/fixtures.ts";
import { KEY } from "../support/gateway.ts";
import { libraryFor } from "../support/library.ts";
import { watchPools } from "../support/pools.ts";
import { hang, inTurn, ok } from "../support/scripted-api.ts";

const USAGE = "{ usage { id } }";
const WATCH = 'subscription { runUpdated(id: "r") { status } }';
const CREATE =
  'mutation { createRun(input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] }) { runId } }';
const withKey = (signal?) => ({
  request: new Request("http://localhost/", {
    method: "POST",
    headers: { authorization: `Bearer ${KEY}` },
    signal,
  }),
});

async function runnerOf(gateway, context?) {
  const { schema, parse, contextFactory, execute, subscribe } = gateway.getEnveloped(context);
  const contextValue = await contextFactory();
  return (text) =>
    (text.startsWith("subscription") ? subscribe : execute)({ schema, document: parse(text), contextValue });
}

test("one context runs several operations, in turn and at once, and nothing stays claimed", async () => {
  const pools = watchPools();
  const { gateway, api } = await libraryFor({ "/usage": ok(usage()), "/runs/r": hang });
  const run = await runnerOf(gateway, withKey());
  const slow = run('{ run(id: "r") { status } }');
  for (let repeat = 0; repeat < 2; repeat++)
    expect(await run(USAGE)).toEqual({ data: { usage: { id: "usage" } } });
  await expect.poll(() => api.callsTo("/runs/r")).toHaveLength(1);
  ok(activeRun("r"))(api.callsTo("/runs/r")[0]);
  expect(await slow).toEqual({ data: { run: { status: "RUNNING" } } });
  expect([api.calls.map(({ key }) => key), pools.heldBy(KEY)]).toEqual([[KEY, KEY, KEY], 0]);
});

test("with no request there is no key, unless resolveKey gives one", async () => {
  const routes = { "/usage": ok(usage()) };
  const [plain, resolving] = [await libraryFor(routes), await libraryFor(routes, { resolveKey: () => KEY })];
  expect(codesOf(await (await runnerOf(plain.gateway))(USAGE))).toEqual(["UNAUTHENTICATED"]);
  expect(codesOf(await (await runnerOf(resolving.gateway))(USAGE))).toEqual([]);
  expect([plain.api.calls, resolving.api.calls[0].key]).toEqual([[], KEY]);
});

test("the limits hold", async () => {
  const { gateway, api } = await libraryFor();
  const run = await runnerOf(gateway, withKey());
  const refused = await run(`{ runsByIds(ids: [${[...Array(251).keys()]}]) { status } }`);
  expect([codesOf(refused), api.calls]).toEqual([["LIMIT_EXCEEDED"], []]);
});

test("a creation that is sent again is a replay, and a host's WebSocket server can't create at all", async () => {
  const { gateway, api } = await libraryFor({ "POST /runs": ok({ runId: "new" }) });
  const run = await runnerOf(gateway, withKey());
  expect([await run(CREATE), await run(CREATE)]).toEqual(
    Array(2).fill({ data: { createRun: { runId: "new" } } }),
  );
  const overSocket = await runnerOf(gateway, { connectionParams: { authorization: "Bearer sair_other" } });
  expect(codesOf(await overSocket(CREATE))).toEqual(["BAD_USER_INPUT"]);
  expect(api.callsTo("POST /runs")).toHaveLength(1);
});

describe("a subscription", () => {
  test("follows a Run to its end", async () => {
    const pools = watchPools();
    const { gateway } = await libraryFor({ "/runs/r": inTurn(ok(activeRun("r")), ok(finishedRun("r"))) });
    const events = await collect(await (await runnerOf(gateway, withKey()))(WATCH));
    expect([events.map(({ data }) => data.runUpdated.status), pools.heldBy(KEY)]).toEqual([
      ["RUNNING", "DONE"],
      0,
    ]);
  });

  test.each(["return", "abort"])("stops reading on %s", async (how) => {
    const { gateway, api } = await libraryFor({ "/runs/r": hang });
    const leaving = new AbortController();
    const events = await (await runnerOf(gateway, withKey(leaving.signal)))(WATCH);
    const first = events.next();
    await expect.poll(() => api.calls).toHaveLength(1);
    await (how === "return" ? events.return() : leaving.abort());
    expect((await first).done).toBe(true);
    await expect.poll(() => api.calls[0].wasAborted).toBe(true);
  });

  test("ends with a retryable error at shutdown, so that nobody takes the Run for finished", async () => {
    const { gateway } = await libraryFor({ "/runs/r": ok(activeRun("r")) });
    const events = await (await runnerOf(gateway, withKey()))(WATCH);
    await events.next();
    const rest = collect(events);
    await gateway.dispose();
    expect(await rest).toMatchObject([{ errors: [{ extensions: { code: "OVERLOADED", retryable: true } }] }]);
  });
});

test.each([
  [
    "the executor",
    { onExecute: ({ setExecuteFn }) => setExecuteFn(() => Promise.reject(new Error("secret"))) },
  ],
  ["the context", { onContextBuilding: () => Promise.reject(new Error("secret")) }],
])("a bug in %s is logged and masked", async (_, plugin) => {
  const { gateway, logs } = await libraryFor({}, { plugins: [plugin] });
  const error = await runnerOf(gateway, withKey()).then(
    async (run) => (await run(USAGE)).errors[0],
    (thrown) => thrown,
  );
  expect(logs).toMatchObject([{ stack: expect.stringContaining("secret") }]);
  expect(error.message).toContain(logs[0].requestId);
  expect([error.extensions.code, error.originalError]).toEqual(["INTERNAL_SERVER_ERROR", undefined]);
});
