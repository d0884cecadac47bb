import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { connect as connectTcp } from "node:net";
import { parse } from "graphql";
import relayCompiler from "relay-compiler";
import Relay from "relay-runtime";
import { beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import * as apollo from "../../examples/clients/apollo.ts";
import * as relay from "../../examples/clients/relay.ts";
import { socketFor } from "../../examples/clients/socket.ts";
import * as urql from "../../examples/clients/urql.ts";
import { listen } from "../../src/base/listen.ts";
import * as operations from "../generated/graphql.ts";
import { fakeAccount, runOf } from "../support/account.ts";
import { collect } from "../support/client.ts";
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

const INPUT = {
  solverName: "s",
  solverCode: "pass",
  allowedModels: [],
  problemIds: ["p0"],
  idempotencyKey: "once",
};
const solverRuns = () => [runOf("alpha", "+", { solver: "alpha" }), runOf("beta", "++", { solver: "beta" })];
/** It moves beta to the top of the report. */
const rerunOfBeta = () => runOf("again", "+++", { solver: "beta", params: { solverName: "beta" } });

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
      create: (input) => client.mutate({ mutation: operations.CreateDocument, variables: { input } }),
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
        // As useQuery does when its variables change.
        const more = (after) => {
          following.unsubscribe();
          following = follow({ after });
        };
        const view = { data: undefined, error: undefined, more };
        let following = follow({});
        return view;
      },
      subscribe: (query, variables) => client.subscription(query, variables).subscribe(() => {}),
      create: (input) => client.mutation(operations.CreateDocument, { input }).toPromise(),
    };
  },
};

describe.each(Object.entries(CLIENTS))("%s", (_, connect) => {
  async function connected(changes = {}) {
    const warnings = vi.spyOn(console, "warn").mockClear();
    const sent = vi.spyOn(globalThis, "fetch").mockClear();
    const { url, api } = await gatewayFor({ ...routes(), ...changes });
    const client = connect(url, KEY);
    onTestFinished(client.close);
    /** The queries and mutations sent so far. A refetch that the cache has asked for starts before this last one ends. */
    const settled = async () => {
      const last = client.watch(parse("query Last { problemSetIds }"));
      await expect.poll(() => last.data).toBeDefined();
      expect(warnings).not.toHaveBeenCalled();
      const names = sent.mock.calls.map(([to, { body } = {}]) =>
        body ? JSON.parse(body).operationName : new URL(to).searchParams.get("operationName"),
      );
      return names.filter((name) => name !== "Last").sort();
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
    expect(await settled()).toEqual(["RunDetail"]);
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

  describe.each([
    ["edges", "edges { runId node { id status } }", (page) => page?.edges.map(({ node }) => node.id)],
    ["nodes", "nodes { id status }", (page) => page?.nodes.map(({ id }) => id)],
  ])("with %s", (_, rows, idsIn) => {
    const PAGE = `${rows} pageInfo { hasNextPage endCursor }`;
    const HISTORY = parse(`query History($after: String) { runs(first: 2, after: $after) { ${PAGE} } }`);
    const NEWEST = parse(`subscription Newest { runsUpdated(first: 2) { ${PAGE} } }`);

    async function withHistory() {
      const account = fakeAccount(["a", "b", "c"].map((id) => runOf(id)));
      const client = await connected(account.routes);
      const history = client.watch(HISTORY);
      const listed = () => idsIn(history.data?.runs);
      await expect.poll(listed).toEqual(["a", "b"]);
      history.more(history.data.runs.pageInfo.endCursor);
      await expect.poll(listed).toEqual(["a", "b", "c"]);
      return { ...client, account, listed };
    }

    test("lists a replayed creation once", async () => {
      const { create, listed, settled, api } = await withHistory();
      await create(INPUT);
      await create(INPUT);
      expect(await settled()).toEqual(["Create", "Create", "History", "History"]);
      expect(api.calls.filter(({ route }) => route === "POST /runs")).toHaveLength(1);
      expect(listed()).toEqual(["made-3", "a", "b", "c"]);
    });

    test("brings a new Run into the history, drops a deleted one, and keeps older pages", async () => {
      const { account, subscribe, listed, settled } = await withHistory();
      account.runs.splice(0, 1, runOf("new"));
      subscribe(NEWEST);
      await expect.poll(listed).toEqual(["new", "b", "c"]);
      expect(await settled()).toEqual(["History", "History"]);
    });
  });

  test("gives all results after a query for the first five", async () => {
    const { watch, settled } = await connected(fakeAccount([runOf("ten", "+++++-----")]).routes);
    const views = [];
    for (const args of ["(first: 5)", ""]) {
      const view = watch(
        parse(`query Results { run(id: "ten") { id results${args} { edges { node { problemId } } } } }`),
      );
      await expect.poll(() => view.data).toBeDefined();
      views.push(view);
    }
    expect(await settled()).toEqual(["Results", "Results"]);
    expect(views.map(({ data }) => data.run.results.edges.length)).toEqual([5, 10]);
  });

  test("keeps two selections of solvers, and never mixes two solvers or two spans", async () => {
    const account = fakeAccount(solverRuns());
    const { watch, settled } = await connected(account.routes);
    const ask = async (name, args, fields) => {
      const view = watch(parse(`query ${name} { solvers${args} { solvers { solverId ${fields} } } }`));
      await expect.poll(() => view.data).toBeDefined();
      return () => view.data.solvers.solvers;
    };
    const names = await ask("Names", "", "name");
    const nameById = () => Object.fromEntries(names().map(({ solverId, name }) => [solverId, name]));
    const before = nameById();
    account.runs.unshift(rerunOfBeta());
    const totals = await ask("Totals", "", "summary { accepted } score { accepted }");
    const recent = await ask("Recent", "(runs: 1)", "summary { accepted }");

    expect(await settled()).toEqual(["Names", "Recent", "Totals"]);
    expect(nameById()).toEqual(before);
    const accepted = (solvers) =>
      solvers.map(({ solverId, summary }) => `${before[solverId]} ${summary.accepted}`);
    expect([accepted(totals()), accepted(recent())]).toEqual([["beta 5", "alpha 1"], ["beta 3"]]);
  });

  test("keeps each filter of the account's results apart, and pages through it", async () => {
    const { watch, settled } = await connected(fakeAccount([runOf("x", "+-+"), runOf("y", "++-")]).routes);
    const query = parse(`query Results($accepted: Boolean, $after: String) {
      results(where: { accepted: $accepted }, first: 3, after: $after) {
        totalCount nodes { problemId run { id } } pageInfo { endCursor } } }`);
    const [accepted, others] = [true, false].map((accepted) => watch(query, { accepted }));
    const rows = ({ data }) => data?.results.nodes.map(({ run, problemId }) => `${run.id} ${problemId}`);
    await expect.poll(() => rows(accepted)).toEqual(["x p0", "x p2", "y p0"]);
    accepted.more(accepted.data.results.pageInfo.endCursor);
    await expect.poll(() => rows(accepted)).toEqual(["x p0", "x p2", "y p0", "y p1"]);
    await expect.poll(() => rows(others)).toEqual(["x p1", "y p2"]);
    expect(accepted.data.results.totalCount).toBe(4);
    expect(await settled()).toEqual(["Results", "Results", "Results"]);
  });

  test("keeps two selections of the archive", async () => {
    const { watch, settled } = await connected(fakeAccount([runOf("x")]).routes);
    const total = watch(parse("query Total { archive { runsTotal } }"));
    await expect.poll(() => total.data).toBeDefined();
    const read = watch(parse("query Read { archive { runsRead } }"));
    await expect.poll(() => read.data).toBeDefined();
    expect(await settled()).toEqual(["Read", "Total"]);
    expect(total.data.archive.runsTotal).toBe(1);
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

describe("Relay", () => {
  beforeAll(() => {
    mkdirSync(`${ROOT}test/generated/relay`, { recursive: true });
    execFileSync(relayCompiler, ["--noWatchman", "relay.config.json"], {
      cwd: `${ROOT}test/operations/relay`,
    });
  });
  const compiled = async (name) => (await import(`${ROOT}test/generated/relay/${name}.graphql.js`)).default;

  async function connected(routes) {
    const { url, api } = await gatewayFor(routes);
    const { environment, close } = relay.connect(url, KEY);
    onTestFinished(close);
    const stored = (id) => environment.getStore().getSource().get(id);
    const updater = relay.updateHistory("History_runs");
    return {
      api,
      stored,
      /** Resolves to a function that reads the query from the store. */
      async run(name, variables = {}) {
        const query = await compiled(name);
        const operation = Relay.createOperationDescriptor(query, variables);
        environment.retain(operation);
        await Relay.fetchQuery(environment, query, variables).toPromise();
        return () => environment.lookup(operation.fragment).data;
      },
      subscribe: async (name, variables = {}) =>
        Relay.requestSubscription(environment, { subscription: await compiled(name), variables, updater }),
      async create(input) {
        const mutation = await compiled("RunsCreateMutation");
        await new Promise((onCompleted, onError) =>
          Relay.commitMutation(environment, {
            mutation,
            variables: { input },
            updater,
            onCompleted,
            onError,
          }),
        );
      },
      listed: () =>
        stored(Relay.ConnectionHandler.getConnectionID("client:root", "History_runs")).edges.__refs.map(
          (edge) => stored(edge).node.__ref,
        ),
    };
  }

  test("runs a refetchable fragment and a paginated history", async () => {
    const { api, run, subscribe, stored, listed } = await connected(routes());
    await run("RunsPageQuery");
    await run("RunsPageQuery", { after: "next" });
    expect(listed()).toEqual(["a", "b", "c"]);

    api.routes["*"] = (call) => ok(finishedRun(call.id))(call);
    await run("RunsRefetchQuery", { id: "a" });
    await subscribe("RunsSubscription", { id: "b" });
    await expect
      .poll(() => ["a", "b", "c"].map((id) => stored(id).status))
      .toEqual(["DONE", "DONE", "RUNNING"]);
  });

  test("brings in a new Run, drops a deleted one, and lists a replayed creation once", async () => {
    const account = fakeAccount(["a", "b", "c"].map((id) => runOf(id)));
    const { run, subscribe, create, listed } = await connected(account.routes);
    await run("RunsPageQuery", { first: 3 });
    account.runs.splice(0, 1, runOf("new"));
    const subscription = await subscribe("RunsNewestSubscription");
    await expect.poll(listed).toEqual(["new", "b", "c"]);
    subscription.dispose();
    await create(INPUT);
    await create(INPUT);
    expect(listed()).toEqual(["made-3", "new", "b", "c"]);
  });

  test("gives all results after a query for the first five", async () => {
    const { run } = await connected(fakeAccount([runOf("a", "+++++-----")]).routes);
    const views = [await run("RunsResultsQuery", { first: 5 }), await run("RunsResultsQuery")];
    expect(views.map((read) => read().run.results.nodes.length)).toEqual([5, 10]);
  });

  test("keeps two selections of solvers, and never mixes two solvers or two spans", async () => {
    const account = fakeAccount(solverRuns());
    const { run } = await connected(account.routes);
    const names = await run("RunsNamesQuery");
    const nameById = () =>
      Object.fromEntries(names().solvers.solvers.map(({ solverId, name }) => [solverId, name]));
    const before = nameById();
    account.runs.unshift(rerunOfBeta());
    const { all, recent } = (await run("RunsTotalsQuery", { runs: 1 }))();

    expect(nameById()).toEqual(before);
    const accepted = ({ solvers }) =>
      solvers.map(({ solverId, summary }) => `${before[solverId]} ${summary.accepted}`);
    expect([accepted(all), accepted(recent)]).toEqual([["beta 5", "alpha 1"], ["beta 3"]]);
  });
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
