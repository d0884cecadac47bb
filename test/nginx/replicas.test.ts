import { createClient } from "graphql-sse";
import { expect, test } from "vitest";
import { clientOf, collect } from "../support/client.ts";
import { runCommand } from "../support/command.ts";
import { fresh, replayed, sendTo } from "../support/creating.ts";
import { activeRun, finishedRun, largeParams } from "../support/fixtures.ts";
import { nginxBefore } from "../support/nginx.ts";
import { hang, inTurn, ok, scriptedApi } from "../support/scripted-api.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const WATCH = 'subscription { runUpdated(id: "r") { status } }';

async function cluster(routes, more = {}) {
  const api = await scriptedApi(routes);
  const settings = { SAIR_API_URL: api.url, POLL_INTERVAL_MS: "20", METRICS_PORT: "0", ...more };
  const replicas = await Promise.all(
    [1, 2].map(async () => {
      const replica = runCommand([], settings);
      return { ...replica, ...(await replica.ready()) };
    }),
  );

  const openStreams = ({ metricsUrl }) =>
    fetch(metricsUrl).then(async (metrics) => Number(/^open_streams (\d+)/m.exec(await metrics.text())[1]));
  return {
    api,
    replicas,
    settings,
    url: await nginxBefore(replicas),
    streamCounts: () => Promise.all(replicas.map(openStreams)),
  };
}

test("keys spread over the replicas, and each key has one poller", async () => {
  const { api, url, streamCounts } = await cluster({ "/runs/r": ok(activeRun("r", { status: "pending" })) });
  const keys = Array.from({ length: 24 }, (_, index) => `sair_key_${index}`);
  const streams = keys.flatMap((key) =>
    [key, key, ` ${key}`].map((typed) => clientOf(url, typed).subscribe(WATCH)),
  );
  await expect.poll(() => streams.every(({ events }) => events.length === 1)).toBe(true);
  for (const count of await streamCounts()) expect([count > 0, count % 3]).toEqual([true, 0]);

  const scripts = new Map(keys.map((key) => [key, inTurn(ok(activeRun("r")), ok(finishedRun("r")))]));
  api.routes["/runs/r"] = (call) => scripts.get(call.key)(call);
  api.calls.length = 0;
  for (const { ended } of streams) expect((await ended).at(-1).data.runUpdated.status).toBe("DONE");
  expect(api.calls.map(({ key }) => key).sort()).toEqual([...keys, ...keys].sort());
});

test.each([
  ["graphql-sse", (url) => createClient({ url, headers: { authorization: "Bearer sair_key" } })],
  ["graphql-ws", (url) => clientOf(url, "sair_key").webSocket({ retryAttempts: 5 })],
])("a %s subscriber reaches the Run's end although its replica stops", async (_, connect) => {
  const { api, url, replicas, streamCounts } = await cluster({ "/runs/r": ok(activeRun("r")) });
  const events = connect(url).iterate({ query: WATCH });
  expect((await events.next()).value.data.runUpdated.status).toBe("RUNNING");
  const serving = replicas[(await streamCounts()).indexOf(1)];
  serving.child.kill("SIGTERM");
  expect((await serving.exited).code).toBe(0);
  api.routes["/runs/r"] = ok(finishedRun("r"));
  expect((await collect(events)).at(-1)).toEqual({ data: { runUpdated: { status: "DONE" } } });
});

test("restarting one replica and then the other causes no 502", async () => {
  const { url, replicas, settings } = await cluster({});
  const statuses = new Set();
  async function askWithManyKeys() {
    for (let key = 0; key < 20; key++) {
      statuses.add((await clientOf(url, `sair_key_${key}`).post('{"query":"{__typename}"}')).status);
    }
  }
  for (const replica of replicas) {
    replica.child.kill("SIGTERM");
    await replica.exited;
    await askWithManyKeys();
    await runCommand([], { ...settings, PORT: new URL(replica.url).port }).ready();
  }
  expect([...statuses]).toEqual([200]);
});

test("a creation whose replica dies is not sent again, and answers are compressed", async () => {
  const { api, url, replicas } = await cluster({
    "POST /runs": hang,
    "/runs/r": ok(finishedRun("r", { params: largeParams() })),
  });
  const { post } = clientOf(url, "sair_key");
  const large = await post(JSON.stringify({ query: '{ run(id: "r") { params { solverCode } } }' }));
  expect(large.headers.get("content-encoding")).toBe("gzip");
  expect((await large.json()).data.run.params.solverCode).toBe(largeParams().solverCode);

  const metrics = await Promise.all(replicas.map(async ({ metricsUrl }) => (await fetch(metricsUrl)).text()));
  const serving = replicas[metrics.findIndex((text) => text.includes('route="run"'))];
  const input = '{ solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] }';
  const creation = post(JSON.stringify({ query: `mutation { createRun(input: ${input}) { runId } }` }));
  await expect.poll(() => api.callsTo("POST /runs")).toHaveLength(1);
  serving.child.kill("SIGKILL");
  expect([(await creation).status, api.callsTo("POST /runs").length]).toEqual([502, 1]);
});

test("replicas that share a folder give one Run for an idempotency key, whichever of them is up", async () => {
  const { api, url, replicas, settings } = await cluster(
    { "POST /runs": ok({ runId: "made" }) },
    { CACHE_DIR: temporaryFolder() },
  );
  const answers = [];
  for (const replica of replicas) {
    replica.child.kill("SIGKILL");
    await replica.exited;
    answers.push(await sendTo(clientOf(url, "sair_key"), { idempotencyKey: "k" }));
    await runCommand([], { ...settings, PORT: new URL(replica.url).port }).ready();
  }
  expect([answers, api.calls.length]).toEqual([[fresh("made"), replayed("made")], 1]);
});
