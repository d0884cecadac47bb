import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { startDemo } from "../../src/demo/index.ts";
import { clientOf } from "./client.ts";
import { NOWHERE, runCommand } from "./command.ts";
import { freePort } from "./free-port.ts";

/** No tool reports home, and Next.js can't ask the registry for its newest version. */
const OFFLINE = { NEXT_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1", npm_config_registry: NOWHERE };

/** graphql 17 and Yoga 6 need Node 22 or later. */
export function newerNode() {
  if (process.env.NEWER_NODE) return process.env.NEWER_NODE;
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  throw new Error("Run this on Node 22 or later, or set NEWER_NODE to the path of such a `node`.");
}

/** Someone else's project in `folder`, with `packages` installed, whose programs run on `node`. */
export async function installHost(folder, packages, node = process.execPath) {
  const PATH = [`${folder}/node_modules/.bin`, dirname(node), process.env.PATH].join(delimiter);
  const env = {
    ...process.env,
    ...OFFLINE,
    PATH,
    NODE_ENV: undefined,
    SAIR_API_URL: NOWHERE,
    CACHE_DIR: "off",
  };

  /** Runs a shell command to its end, and returns what it printed. */
  const run = (command, settings = {}) =>
    promisify(execFile)("sh", ["-c", command], { cwd: folder, env: { ...env, ...settings } }).catch(
      (error) => {
        throw new Error(error.message + error.stdout);
      },
    );

  /** Starts a server in front of a new demo API, and resolves once it answers on $PORT. */
  async function serve(command, { path = "/graphql", cwd = folder } = {}) {
    const [demo, PORT] = await Promise.all([startDemo(), freePort()]);
    onTestFinished(demo.stop);
    const settings = { ...OFFLINE, PATH, PORT, SAIR_API_URL: demo.apiUrl };
    const server = runCommand([], settings, ["sh", "-c", `cd "$0" && exec ${command}`, cwd]);
    const client = clientOf(`http://127.0.0.1:${PORT}${path}`, demo.key);
    const isUp = () => fetch(client.url).then(Boolean, () => server.child.exitCode !== null);
    await expect.poll(isUp, { timeout: 120_000, interval: 100 }).toBe(true);
    expect(server.child.exitCode, server.output.stderr).toBeNull();
    return { ...client, ...server, demo };
  }

  writeFileSync(`${folder}/package.json`, '{ "type": "module" }');
  await run(`npm install --no-audit --no-fund ${packages.map((name) => `"${name}"`).join(" ")}`, {
    npm_config_registry: process.env.npm_config_registry,
  });
  return { folder, run, serve };
}

const CREATE = `mutation ($input: CreateRunInput!) { createRun(input: $input) { run { params { solverCode } } } }`;

/** What every host must serve: an answer, a creation of full size, an event of a Run still going, and GraphiQL. */
export async function expectToServe(server, { hasWebSocket = true } = {}) {
  const { url, query, webSocket, demo, output } = server;
  const watch = `subscription { runUpdated(id: "${demo.liveRunId}") { isFinished } }`;
  const event = { data: { runUpdated: { isFinished: false } } };
  const stream = await server.post(JSON.stringify({ query: watch }), {
    headers: { accept: "text/event-stream" },
    signal: AbortSignal.timeout(60_000),
  });
  let received = "";
  // `fetch` accepts gzip, as a browser does. Leaving the loop closes the connection.
  for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
    received += text;
    if (/data: .*\n/.test(received)) break;
  }
  expect(received).toContain(`data: ${JSON.stringify(event)}`);
  if (hasWebSocket) expect((await webSocket().iterate({ query: watch }).next()).value).toEqual(event);

  // Often enough for the command to compile it.
  for (let request = 0; request < 8; request++) {
    expect(await query("query ($id: ID!) { run(id: $id) { status } }", { id: demo.finishedRunId })).toEqual({
      data: { run: { status: "DONE" } },
    });
  }
  const refused = await server.as("wrong").query("{ usage { id } }");
  expect(refused.errors).toMatchObject([{ extensions: { code: "UNAUTHENTICATED" } }]);

  const solverCode = "# ◇\n".repeat(60_000);
  const input = { solverName: "s", solverCode, allowedModels: [], problemIds: demo.problemIds };
  const { data, errors } = await query(CREATE, { input });
  expect([errors, data?.createRun?.run.params.solverCode === solverCode]).toEqual([undefined, true]);

  const page = await (await fetch(url, { headers: { accept: "text/html" } })).text();
  expect(page).toContain("renderYogaGraphiQL");
  const styles = await fetch(new URL(/stylesheet" href="(.*?)"/.exec(page)[1], url));
  expect(await styles.text()).toContain(".graphiql-container");
  // Nor did the client that left its stream put anything on the console.
  expect(output.stderr).toBe("");
  expect(output.stdout).not.toMatch(/error/i);
}
