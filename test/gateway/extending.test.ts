/** The mistakes that the author of a new field or route is most likely to make. */
import { extendSchema, parse } from "graphql";
import { createPubSub } from "graphql-yoga";
import { expect, onTestFinished, test, vi } from "vitest";
import { Transport } from "../../src/api/transport.ts";
import { Cancellation } from "../../src/base/cancellation.ts";
import { buildSchema } from "../../src/schema/schema.ts";
import { codesOf } from "../support/client.ts";
import { quiet } from "../support/clock.ts";
import { activeRun, finishedRun, largeParams, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok, scriptedApi } from "../support/scripted-api.ts";

function withField(type, signature, members) {
  const schema = extendSchema(buildSchema(), parse(`extend type ${type} { ${signature} }`));
  Object.assign(schema.getType(type).getFields()[/\w+/.exec(signature)[0]], members);
  return { schema };
}

const params = largeParams();
const routes = () => ({
  "/usage": ok(usage()),
  "*": (call) => ok((call.id === "done" ? finishedRun : activeRun)(call.id, { params }))(call),
});
const solverLength = async (run, _, { loaders }) => (await loaders.solverCode(run)).length;

test.each([
  ["says that it needs the solver", { cost: { needs: ["solver"] } }, ["/runs/done", "/runs/live"]],
  ["forgets to", {}, ["/runs/done", "/runs/done", "/runs/live", "/runs/live"]],
])("a field that %s works on Runs of real size", async (_, extensions, calls) => {
  const options = withField("Run", "solverLength: Int", { resolve: solverLength, extensions });
  const { query, api } = await gatewayFor(routes(), {}, undefined, options);
  const { data } = await query('{ runsByIds(ids: ["done", "live"]) { solverLength } }');
  expect(data.runsByIds).toEqual(Array(2).fill({ solverLength: params.solverCode.length }));
  expect(api.called().sort()).toEqual(calls);
});

test("a field that forgets its cost is still held to the limit on calls", async () => {
  const resolve = (_, _args, { loaders }) =>
    Promise.allSettled(Array.from({ length: 600 }, (_, index) => loaders.run(`r${index}`))).then(
      (reads) => reads.find(({ reason }) => reason).reason,
    );
  const options = withField("Query", "everything: Int", { resolve });
  const { query, api } = await gatewayFor({ "*": ok(activeRun("r")) }, {}, undefined, options);
  expect([codesOf(await query("{ everything }")), api.calls.length]).toEqual([["LIMIT_EXCEEDED"], 250]);
});

test("a cost that depends on a string is worked out for each string", async () => {
  const options = withField("Query", "named(ids: String!): [Run]", {
    resolve: () => [],
    extensions: { cost: { items: ({ ids }) => ids.split(",").length } },
  });
  const { query } = await gatewayFor({}, {}, undefined, options);
  const codes = async (ids) =>
    codesOf(await query("query ($ids: String!) { named(ids: $ids) { status } }", { ids }));
  expect([await codes("a"), await codes(",".repeat(300)), await codes("b")]).toEqual([
    [],
    ["LIMIT_EXCEEDED"],
    [],
  ]);
});

test("a subscription of a user's own is told when its client has left", async () => {
  const pubSub = createPubSub();
  let source: AsyncIterator<unknown>;
  const subscribe = () => {
    source = pubSub.subscribe("ticks");
    vi.spyOn(source, "return");
    return source;
  };
  const options = withField("Subscription", "ticks: Int", { subscribe, resolve: (tick) => tick });
  const stream = (await gatewayFor({}, {}, undefined, options)).subscribe("subscription { ticks }");
  await expect.poll(() => source).toBeDefined();
  pubSub.publish("ticks", 1);
  await expect.poll(() => stream.events).toEqual([{ data: { ticks: 1 } }]);
  stream.close();
  await expect.poll(() => source.return).toHaveBeenCalled();
});

test("a write with no body goes out as a POST", async () => {
  const api = await scriptedApi();
  const transport = new Transport(new URL(api.url), {});
  onTestFinished(() => transport.close());
  await transport.send({ method: "POST", path: "/runs", key: "sair_key" }, new Cancellation());
  expect(api.called()).toEqual(["POST /runs"]);
});

test("one change to many subscribers leaves the event loop turns for other work", async () => {
  const eventsByTurn = [0];
  const options = withField("Run", "counted: Int", {
    resolve: () => eventsByTurn[eventsByTurn.length - 1]++,
  });
  const { webSocket, api } = await gatewayFor({ "/runs/r": ok(activeRun("r")) }, {}, undefined, options);
  const socket = webSocket();
  const streams = Array.from({ length: 200 }, () =>
    socket.iterate({ query: 'subscription { runUpdated(id: "r") { counted } }' }),
  );
  await Promise.all(streams.map((stream) => stream.next()));

  eventsByTurn.splice(0, 1, 0);
  let turn = setImmediate(function nextTurn() {
    eventsByTurn.push(0);
    turn = setImmediate(nextTurn);
  });
  api.routes["/runs/r"] = ok(finishedRun("r"));
  await Promise.all(streams.map((stream) => stream.next()));
  await quiet(api);
  clearImmediate(turn);
  expect(eventsByTurn.reduce((sum, events) => sum + events)).toBe(200);
  expect(eventsByTurn.filter((events) => events > 0).length).toBeGreaterThan(2);
});
