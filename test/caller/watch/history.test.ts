import { expect, onTestFinished, test, vi } from "vitest";
import { Mailbox } from "../../../src/caller/watch/mailbox.ts";
import { fakeAccount, runOf } from "../../support/account.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, MINUTE, quiet } from "../../support/clock.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { hang, refuse } from "../../support/scripted-api.ts";
import { HISTORY, rowsOf, simulation } from "./simulation.ts";

test("keeps every row true, shows a Run made elsewhere, and spends no call on an event", async () => {
  const runs = [runOf("b", "."), runOf("a", "+")];
  const { subscribe, api } = await gatewayFor({ "*": fakeAccount(runs).reply });
  const stream = subscribe(HISTORY);
  const rows = () => rowsOf(stream);
  await expect.poll(rows).toEqual(["b RUNNING", "a DONE"]);
  runs[0] = runOf("b", "+");
  await expect.poll(rows).toEqual(["b DONE", "a DONE"]);
  runs.unshift(runOf("c", "+"));
  await expect.poll(rows).toEqual(["c DONE", "b DONE", "a DONE"]);
  const counts = [stream.events, api.callsTo("/runs/a"), api.callsTo("/runs/c")].map(({ length }) => length);
  expect(counts).toEqual([3, 1, 1]);
});

test("a second subscriber's first event is as fresh as a query", async () => {
  const { open, account, advance, api } = await simulation();
  account.runs.unshift(runOf("live", ".."));
  const first = await open(HISTORY);
  account.replace(runOf("live", "++"));
  account.runs.unshift(runOf("new", "."));
  api.calls.length = 0;
  const second = await open(HISTORY);
  await advance(1);
  expect(rowsOf(second).slice(0, 2)).toEqual(["new RUNNING", "live DONE"]);
  expect([second.events.length, rowsOf(first), api.calls.length]).toEqual([1, rowsOf(second), 3]);
});

test("a subscriber that leaves while it reads a row leaves no gap for the others", async () => {
  const { open, account, api, query, timeUntil } = await simulation();
  const [leaver, stayer] = [await open(HISTORY), await open(HISTORY)];
  account.runs.unshift(runOf("new"));
  api.routes["/runs/new"] = hang;
  await query("{ runs(first: 10) { edges { runId } } }");
  await timeUntil(() => api.callsTo("/runs/new").length > 0);
  delete api.routes["/runs/new"];
  leaver.close();
  await timeUntil(() => stayer.events.length > 1, 1_000);
  expect([rowsOf(stayer)[0], stayer.events.flatMap(codesOf)]).toEqual(["new DONE", []]);
});

test("a Run that was created here stays in its place while the list lags, and paging goes on from the page", async () => {
  const { open, createRun, startRun, query, advance } = await simulation();
  const page = "edges { runId node { status } } pageInfo { endCursor }";
  const history = await open(`subscription { runsUpdated(first: 4) { ${page} } }`);
  const ids = () => history.events.at(-1).data.runsUpdated.edges.map(({ runId }) => runId);
  const [first, second] = [await createRun(HOUR, { isListed: false }), await createRun(HOUR)];
  const elsewhere = startRun(HOUR);
  await query("{ runs(first: 4) { edges { runId } } }");
  await advance(1_000);
  expect(ids()).toEqual([elsewhere.id, second.id, first.id, "old-0"]);

  const { endCursor } = history.events.at(-1).data.runsUpdated.pageInfo;
  const { data } = await query(
    "query ($after: String) { runs(first: 4, after: $after) { edges { runId } } }",
    {
      after: endCursor,
    },
  );
  expect(data.runs.edges[0].runId).toBe("old-1");
});

test("a new Run that answers 404 at first joins the page once it can be read, and holds up no other row", async () => {
  const { open, createRun, startRun, api, advance, status } = await simulation();
  const earlier = startRun(10_000);
  const history = await open(HISTORY);
  api.routes["/runs/run-1"] = refuse(404, "NOT_FOUND");
  const { id } = await createRun(HOUR);
  await advance(20_000);
  expect([rowsOf(history)[0], rowsOf(history).length]).toEqual([`${earlier.id} DONE`, 10]);
  expect((await status()).failingSince).toBeNull();
  delete api.routes[`/runs/${id}`];
  await advance(15_000);
  expect(rowsOf(history)[0]).toBe(`${id} RUNNING`);
});

test("a creation that ends in doubt is looked for in the history at once", async () => {
  const { open, account, startRun, query, api } = await simulation();
  const history = await open(HISTORY);
  account.create = () => startRun(HOUR) && refuse(502, "BAD_GATEWAY");
  const answer = await query(
    'mutation { createRun(input: { solverName: "", solverCode: "x", allowedModels: [], problemIds: ["p"] }) { runId } }',
  );
  await quiet(api);
  expect([codesOf(answer), rowsOf(history)[0]]).toEqual([["OUTCOME_UNKNOWN"], "run-0 RUNNING"]);
});

test("the page is put together once for a change, and handed to each subscriber once", async () => {
  const { subscribe, account, advance, api } = await simulation({ limit: 100_000, windowMs: MINUTE });
  account.runs.splice(0, 20, ...Array.from({ length: 25 }, (_, index) => runOf(`live-${index}`, "..")));
  const put = vi.spyOn(Mailbox.prototype, "put");
  onTestFinished(() => put.mockRestore());
  const text =
    "subscription { runsUpdated(first: 25) { edges { node { progress { completedProblems } } } } }";
  const streams = Array.from({ length: 40 }, () => subscribe(text));
  await advance(1_000, () => streams.every(({ events }) => events.length > 0));
  expect(put.mock.calls.length).toBeLessThanOrEqual(2 * 40);

  put.mockClear();
  api.calls.length = 0;
  account.replace(runOf("live-7", "+."));
  await advance(2_500, () => streams.every(({ events }) => events.length > 1));
  const pages = new Set(put.mock.calls.map(([state]) => state));
  expect([put.mock.calls.length, pages.size, api.calls.length]).toEqual([40, 1, 26]);
});
