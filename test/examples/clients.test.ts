import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { connect as connectTcp } from "node:net";
import relayCompiler from "relay-compiler";
import Relay from "relay-runtime";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import * as apollo from "../../examples/clients/apollo.ts";
import * as relay from "../../examples/clients/relay.ts";
import { socketFor } from "../../examples/clients/socket.ts";
import * as urql from "../../examples/clients/urql.ts";
import { listen } from "../../src/base/listen.ts";
import * as operations from "../generated/graphql.ts";
import { collect } from "../support/client.ts";
import { pause } from "../support/clock.ts";
import { ROOT } from "../support/command.ts";
import { activeRun, finishedRun, snapshots, usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { inTurn, ok, page, refuse } from "../support/scripted-api.ts";

// Node 20 has none of its own.
beforeEach(() => {
  vi.stubGlobal("WebSocket", WebSocket);
});

const pagesOf = (toItem) => (call) =>
  (call.query.cursor ? page(["c"].map(toItem)) : page(["a", "b"].map(toItem), "next"))(call);

const routes = () => ({
  "/usage": inTurn(ok(usage()), ok(usage({ credits: { available: 7 } }))),
  "/runs": pagesOf((runId) => ({ runId })),
  "/runs/a/results": pagesOf((problemId) => ({ problemId })),
  "POST /runs": ok({ runId: "new" }),
  "*": (call) => ok(activeRun(call.id))(call),
});

/** Both clients behind one small interface. `watch` returns a live view of a cached query. */
const CLIENTS = {
  Apollo(url, key) {
    const { client, close } = apollo.connect(url, key);
    return {
      close,
      watch(query, variables = {}) {
        const watched = client.watchQuery({ query, variables });
        const view = {
          data: undefined,
          error: undefined,
          more: (after) => watched.fetchMore({ variables: { after } }),
        };
        watched.subscribe(({ data, error }) => Object.assign(view, { data, error }));
        return view;
      },
      subscribe: (query, variables) => client.subscribe({ query, variables }).subscribe(() => {}),
      create: (input) =>
        client.mutate({
          mutation: operations.CreateDocument,
          variables: { input },
          update: apollo.addToHistory,
        }),
    };
  },
  urql(url, key) {
    const { client, close } = urql.connect(url, key);
    return {
      close,
      watch(query, variables = {}) {
        const follow = (more) =>
          client
            .query(query, { ...variables, ...more })
            .subscribe(({ data, error }) => Object.assign(view, { data, error }));
        const view = { data: undefined, error: undefined, more: (after) => follow({ after }) };
        follow({});
        return view;
      },
      subscribe: (query, variables) => client.subscription(query, variables).subscribe(() => {}),
      create: (input) => client.mutation(operations.CreateDocument, { input }).toPromise(),
    };
  },
};

describe.each(Object.entries(CLIENTS))("%s", (_, connect) => {
  async function connected(changes = {}) {
    const warnings = vi.spyOn(console, "warn");
    const { url, api, logs } = await gatewayFor({ ...routes(), ...changes }, { LOG_LEVEL: "debug" });
    const client = connect(url, KEY);
    onTestFinished(client.close);
    const settled = async () => {
      await pause();
      expect(warnings).not.toHaveBeenCalled();
      return logs.map(({ name }) => name).sort();
    };
    return { ...client, url, api, settled };
  }

  test("keeps two Runs' snapshots of one problem apart", async () => {
    const [problem] = snapshots(1);
    const reply = (call) =>
      ok(finishedRun(call.id, { params: { problems: [{ ...problem, lhsText: call.id }] } }))(call);
    const { watch, settled } = await connected({ "*": reply });
    const view = watch(operations.SnapshotsDocument, { ids: ["a", "b"] });
    await expect
      .poll(() => view.data?.runsByIds.map(({ params }) => params.problems[0].lhsText))
      .toEqual(["a", "b"]);
    expect(await settled()).toEqual(["Snapshots"]);
  });

  test("keeps the other Runs when one fails", async () => {
    const { watch } = await connected({ "/runs/b": refuse(500, "OOPS") });
    const view = watch(operations.SnapshotsDocument, { ids: ["a", "b"] });
    await expect.poll(() => view.data?.runsByIds).toMatchObject([{ id: "a" }, null]);
    expect(view.error).toBeDefined();
  });

  test("applies a subscription event to a cached query, with no refetch", async () => {
    const { watch, subscribe, api, settled } = await connected();
    const view = watch(operations.RunDetailDocument, { id: "a" });
    await expect.poll(() => view.data?.run.status).toBe("RUNNING");
    api.routes["/runs/a"] = ok(finishedRun("a"));
    subscribe(operations.RunProgressDocument, { id: "a" });
    await expect
      .poll(() => view.data?.run)
      .toMatchObject({ status: "DONE", progress: { completedProblems: 1, totalProblems: 1 } });
    expect(await settled()).toEqual(["RunDetail", "RunProgress"]);
  });

  test("keeps earlier pages, and applies a creation to usage and the history, with no refetch", async () => {
    const { watch, create, settled } = await connected();
    const [credits, history] = [watch(operations.CreditsDocument), watch(operations.HistoryDocument)];
    const listed = () => history.data?.runs.edges.map(({ node }) => node.id);
    await expect.poll(() => [credits.data?.usage.credits.available, listed()]).toEqual([31.2, ["a", "b"]]);
    history.more(history.data.runs.pageInfo.endCursor);
    await expect.poll(listed).toEqual(["a", "b", "c"]);
    await create({ solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] });
    await expect
      .poll(() => [credits.data?.usage.credits.available, listed()])
      .toEqual([7, ["new", "a", "b", "c"]]);
    expect(history.data.runs.pageInfo.hasNextPage).toBe(false);
    expect(await settled()).toEqual(["Create", "Credits", "History", "History"]);
  });

  test("keeps earlier pages of results", async () => {
    const view = (await connected()).watch(operations.ResultsDocument, { id: "a" });
    const listed = () => view.data?.run.results.edges.map(({ node }) => node.problemId);
    await expect.poll(listed).toEqual(["a", "b"]);
    view.more(view.data.run.results.pageInfo.endCursor);
    await expect.poll(listed).toEqual(["a", "b", "c"]);
  });

  test("starts from an empty cache with another key", async () => {
    const { watch, url } = await connected();
    const first = watch(operations.CreditsDocument);
    await expect.poll(() => first.data?.usage.credits.available).toBe(31.2);
    const second = connect(url, "sair_other").watch(operations.CreditsDocument);
    expect(second.data).toBeUndefined();
    await expect.poll(() => second.data?.usage.credits.available).toBe(7);
  });
});

test("Relay compiles a refetchable fragment and a paginated history, and runs them", async () => {
  mkdirSync(`${ROOT}test/generated/relay`, { recursive: true });
  execFileSync(relayCompiler, ["--noWatchman", "relay.config.json"], { cwd: `${ROOT}test/operations/relay` });
  const compiled = async (name) => (await import(`${ROOT}test/generated/relay/${name}.graphql.js`)).default;
  const { url, api } = await gatewayFor(routes());
  const { environment, close } = relay.connect(url, KEY);
  onTestFinished(close);
  const stored = (id) => environment.getStore().getSource().get(id);
  const run = async (name, variables) => {
    const query = await compiled(name);
    environment.retain(Relay.createOperationDescriptor(query, variables));
    await Relay.fetchQuery(environment, query, variables).toPromise();
  };

  await run("RunsPageQuery", {});
  await run("RunsPageQuery", { after: "next" });
  const edges = stored(Relay.ConnectionHandler.getConnectionID("client:root", "History_runs")).edges.__refs;
  expect(edges.map((edge) => stored(edge).node.__ref)).toEqual(["a", "b", "c"]);

  api.routes["*"] = (call) => ok(finishedRun(call.id))(call);
  await run("RunsRefetchQuery", { id: "a" });
  Relay.requestSubscription(environment, {
    subscription: await compiled("RunsSubscription"),
    variables: { id: "b" },
  });
  await expect
    .poll(() => ["a", "b", "c"].map((id) => stored(id).status))
    .toEqual(["DONE", "DONE", "RUNNING"]);
});

test("the shared socket carries on when its reconnect meets a 502", async () => {
  const { url, api } = await gatewayFor(routes());
  const attempts = [];
  const proxy = createServer().on("upgrade", (request, socket) => {
    if (attempts.push(socket.on("error", () => {})) === 2)
      return socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    const upstream = connectTcp(new URL(url).port, "127.0.0.1").on("error", () => {});
    upstream.write(
      `GET /graphql HTTP/1.1\r\n${Object.entries(request.headers)
        .map((pair) => `${pair.join(": ")}\r\n`)
        .join("")}\r\n`,
    );
    socket
      .on("close", () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
  });
  const socket = socketFor(await listen(proxy, "127.0.0.1", 0), KEY);
  onTestFinished(() => proxy.close());
  const events = socket.iterate({ query: 'subscription { runUpdated(id: "a") { status } }' });
  await events.next();
  attempts[0].destroy();
  api.routes["/runs/a"] = ok(finishedRun("a"));
  expect((await collect(events)).at(-1)).toEqual({ data: { runUpdated: { status: "DONE" } } });
  expect(attempts).toHaveLength(3);
});
