import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readConfig } from "../../src/gateway/settings.ts";
import { clientOf } from "../support/client.ts";
import { ROOT, runCommand } from "../support/command.ts";
import { activeRun, usage } from "../support/fixtures.ts";
import { hang, ok, scriptedApi } from "../support/scripted-api.ts";

test("--help prints, and --version prints the version in package.json and its lock file", async () => {
  const { version } = JSON.parse(readFileSync(`${ROOT}package.json`, "utf8"));
  const lock = JSON.parse(readFileSync(`${ROOT}package-lock.json`, "utf8"));
  expect([lock.version, lock.packages[""].version]).toEqual([version, version]);
  expect(await runCommand(["--version"]).exited).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  expect((await runCommand(["--help"]).exited).stdout).toMatch(/--demo[\s\S]*SAIR_API_URL/);
});

test("--demo says that it is demo data, on the start-up line and on the page", async () => {
  const { url, msg } = await runCommand(["--demo"]).ready();
  expect(msg).toContain("demo data");
  expect(await (await fetch(url, { headers: { accept: "text/html" } })).text()).toContain("Demo data");
  expect((await clientOf(url, "demo").query("{ usage { id } }")).data).toEqual({ usage: { id: "usage" } });
});

test("without --demo it reads SAIR_API_URL, and only on a caller's behalf", async () => {
  const api = await scriptedApi({ "/usage": ok(usage()) });
  const { url, msg } = await runCommand([], { SAIR_API_URL: ` ${api.url}/\r` }).ready();
  expect(msg + (await (await fetch(url, { headers: { accept: "text/html" } })).text())).not.toMatch(/demo/i);
  expect(api.calls).toEqual([]);
  expect((await clientOf(url, "sair_key").query("{ usage { id } }")).data).toEqual({
    usage: { id: "usage" },
  });
});

test.each([
  [[], { PORT: "http" }, "PORT must be a whole number"],
  [["--port", "70000"], {}, "PORT must be a whole number"],
  [["--dmeo"], {}, "--dmeo"],
  [[], { TRUSTED_DOCUMENTS: "missing.json" }, "TRUSTED_DOCUMENTS must be the path of a readable file"],
])("%j %j gives one clear line", async (args, settings, expected) => {
  const { code, stderr } = await runCommand(args, settings).exited;
  expect([code, stderr.split("\n")]).toEqual([1, [expect.stringContaining(expected), ""]]);
});

test.each(["PORT", "METRICS_PORT"])("a busy %s gives one clear line", async (setting) => {
  const { port } = new URL((await scriptedApi()).url);
  const { code, stderr } = await runCommand(["--demo"], { [setting]: port }).exited;
  expect([code, stderr]).toEqual([
    1,
    `sair-graphql: Port ${port} is already in use. Set ${setting} to a free one.\n`,
  ]);
});

test.each([
  ["SAIR_API_URL", "http://api.example/v1"],
  ["SAIR_API_URL", "https://user:sair_secret@api.example/v1"],
  ["SAIR_API_URL", "sair_secret"],
  ["CORS_ORIGINS", "app.example.com"],
  ["CORS_ORIGINS", "https://app.example.com/page"],
  ["CORS_ORIGINS", "https://*.example.com"],
  ["UPSTREAM_TIMEOUT_MS", "0"],
  ["POLL_INTERVAL_MS", "2s"],
  ["CACHE_MAX_MB", "-1"],
  ["LOG_LEVEL", "loud"],
  ["HTTPS_PROXY", "ftp://user:sair_secret@proxy.example"],
  ["http_proxy", "user:sair_secret@"],
])("%s=%s is refused by name, without being quoted", (name, value) => {
  expect(() => readConfig({ [name]: value })).toThrow(new RegExp(`^${name} must be (?!.*sair_secret)`));
});

test.each([
  [{ HTTPS_PROXY: "a:1", NO_PROXY: "x" }, "http://a:1/", "x"],
  [
    { HTTPS_PROXY: "a:1", https_proxy: "HTTPS://u:p@b:2", NO_PROXY: "x", no_proxy: "y" },
    "https://u:p@b:2/",
    "y",
  ],
  [{ https_proxy: "SOCKS5H://u:p%40ss@d:1080" }, "socks5://u:p%40ss@d:1080", undefined],
  [{ HTTP_PROXY: "http://c:3", HTTPS_PROXY: "" }, "http://c:3/", undefined],
])("%j names a proxy as it does for other programs", (settings, HTTPS_PROXY, NO_PROXY) => {
  const config = readConfig(settings);
  expect([config.HTTPS_PROXY, config.NO_PROXY]).toEqual([HTTPS_PROXY, NO_PROXY]);
});

test.each(["socks5h://127.0.0.1:1", "socks4://127.0.0.1:1", "http://u:100%@127.0.0.1:1"])(
  "the demo starts and answers with https_proxy=%s",
  async (https_proxy) => {
    const { url } = await runCommand(["--demo"], { https_proxy, SAIR_API_URL: "" }).ready();
    expect(await clientOf(url, "demo").query("{ usage { id } }")).toEqual({
      data: { usage: { id: "usage" } },
    });
  },
);

test("on a terminal the start-up line is a plain sentence", async () => {
  const onTerminal = [
    process.execPath,
    "--import",
    "data:text/javascript,process.stdout.isTTY=true",
    `${ROOT}dist/cli/main.js`,
  ];
  const [text] = await once(runCommand([], {}, onTerminal).child.stdout, "data");
  expect(`${text}`).toMatch(/^Listening at http:\S+ \(cache folder: .+sair-graphql.*\)\n$/);
});

test("with standard output full, it goes on serving and still exits on SIGTERM", async () => {
  const { child, ready } = runCommand([], { LOG_LEVEL: "debug" });
  const { query } = clientOf((await ready()).url);
  child.stdout.pause();
  for (let line = 0; line < 30; line++) {
    expect(await query(`query ${"n".repeat(100_000)} { __typename }`)).toEqual({
      data: { __typename: "Query" },
    });
  }
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("an empty setting means its default", () => {
  expect(readConfig({ PORT: "", CACHE_MAX_MB: " ", CORS_ORIGINS: "" })).toEqual(readConfig({}));
  expect(readConfig({})).toMatchObject({
    HOST: "127.0.0.1",
    PORT: 4000,
    CACHE_MAX_MB: 128,
    MAX_STREAMS: 2500,
  });
});

test("on SIGTERM readiness fails, work in flight finishes, streams break off, and the exit is 0", async () => {
  const api = await scriptedApi({ "/runs/r": ok(activeRun("r")), "*": hang });
  const gateway = runCommand([], { SAIR_API_URL: api.url });
  const { url } = await gateway.ready();
  const client = clientOf(url, "sair_key");
  const WATCH = 'subscription { runUpdated(id: "r") { id } }';
  const stream = client.subscribe(WATCH);
  const socketEvents = client.webSocket().iterate({ query: WATCH });
  await socketEvents.next();
  const socketEnd = socketEvents.next().catch((closing) => closing.code);
  const slowQuery = client.query("{ usage { id } }");
  const socketQuery = client.webSocket().iterate({ query: '{ run(id: "slow") { id } }' }).next();
  const abandoned = new AbortController();
  const CREATE =
    'mutation { createRun(input: { solverName: "", solverCode: "pass", allowedModels: [], problemIds: ["p"] }) { runId } }';
  const creation = client.query(CREATE, {}, { signal: abandoned.signal }).catch(() => "abandoned");
  await expect
    .poll(() => api.called())
    .toEqual(expect.arrayContaining(["/usage", "/runs/slow", "POST /runs"]));
  abandoned.abort();
  await creation;

  gateway.child.kill("SIGTERM");
  await expect.poll(async () => (await fetch(new URL("/readyz", url))).status).toBe(503);
  await stream.ended;
  expect([stream.state, await socketEnd]).toEqual(["broken", 1012]);

  ok(usage())(api.callsTo("/usage")[0]);
  ok(activeRun("slow"))(api.callsTo("/runs/slow")[0]);
  expect(await slowQuery).toEqual({ data: { usage: { id: "usage" } } });
  expect((await socketQuery).value).toEqual({ data: { run: { id: "slow" } } });
  const isListening = () => fetch(new URL("/healthz", url)).then(Boolean, () => false);
  await expect.poll(isListening).toBe(false);
  expect([gateway.child.exitCode, api.callsTo("POST /runs")[0].wasAborted]).toEqual([null, false]);
  ok({ runId: "new" })(api.callsTo("POST /runs")[0]);
  expect(await gateway.exited).toMatchObject({ code: 0, stderr: "" });
});
