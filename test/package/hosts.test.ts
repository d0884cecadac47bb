import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { startDemo } from "../../src/demo/index.ts";
import { ROOT } from "../support/command.ts";
import { expectToServe, installHost, newerNode } from "../support/host.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const { devDependencies } = JSON.parse(readFileSync(`${ROOT}package.json`, "utf8"));
const IN_EVERY_HOST = [
  ...[
    "typescript",
    "express",
    "@types/express",
    "@envelop/opentelemetry",
    "@opentelemetry/sdk-trace-base",
  ].map((name) => `${name}@${devDependencies[name]}`),
  ...["compression@1", "@types/compression@1", "fastify@5", "esbuild@0.28", "vite@8", "bun@1"],
  ...["next@16", "react@19", "react-dom@19", "@types/react@19"],
];

const STACKS = [
  {
    name: "the oldest graphql 16",
    node: () => process.execPath,
    packages: [
      "graphql@16.10.0",
      "@graphql-tools/schema@10",
      "hono@4",
      "@hono/node-server@1",
      "@types/node@20",
    ],
  },
  {
    name: "graphql 17 and Yoga 6",
    node: newerNode,
    packages: [
      ...["graphql@17", "graphql-yoga@6", "@graphql-tools/schema@11"],
      ...["hono@5", "@hono/node-server@2", "@types/node@24"],
    ],
  },
];

const OWN_SERVER = `
import { createServer } from "node:http";
import { GraphQLError } from "graphql";
import type { Plugin } from "graphql-yoga";
import { createGateway, type Run } from "sair-graphql";
import { withOwnFields } from "./own-field.js";

const guard: Plugin = {
  onParams({ params }) {
    if (params.query?.includes("Forbidden")) throw new GraphQLError("Not here.");
  },
};
const gateway = createGateway({ settings: process.env, schema: withOwnFields, plugins: [guard] });
// @ts-expect-error The solver comes from a loader, and the types say so.
(run: Run) => run.params.solverCode;
createServer(gateway).on("upgrade", gateway.upgrade).listen(Number(process.env.PORT), "127.0.0.1");`;

const NEXT_CUSTOM_SERVER = `
import { createServer } from "node:http";
import next from "next";
import { createGateway } from "sair-graphql";

const gateway = createGateway({ settings: process.env });
const httpServer = createServer().on("upgrade", gateway.upgrade);
const app = next({ dev: true, dir: "dev-site", httpServer });
await app.prepare();
const pages = app.getRequestHandler();
httpServer.on("request", (req, res) => (req.url.startsWith("/graphql") ? gateway : pages)(req, res));
httpServer.listen(Number(process.env.PORT), "127.0.0.1");`;

/** The esbuild commands, as the docs give them. */
const BUNDLING = readFileSync(`${ROOT}docs/library.md`, "utf8").match(/^npx esbuild (.*\\\r?\n)*.*/gm);

/** Opens a dev server's hot-reload socket, and resolves to its first message. */
async function firstMessage(url, protocol?) {
  const socket = new WebSocket(url, protocol);
  onTestFinished(() => socket.terminate());
  return String((await once(socket, "message"))[0]);
}

describe.each(STACKS)("in a project with $name", ({ node, packages }) => {
  let host: Awaited<ReturnType<typeof installHost>>;
  const folder = mkdtempSync(`${tmpdir()}/sair-graphql-`);
  afterAll(() => rmSync(folder, { recursive: true, maxRetries: 5 }));

  // Compiling the examples also checks them against the package's types.
  beforeAll(async () => {
    host = await installHost(folder, [inject("tarball"), ...packages, ...IN_EVERY_HOST], node());
    cpSync(`${ROOT}examples/library`, folder, { recursive: true });
    writeFileSync(`${folder}/own-server.ts`, OWN_SERVER);
    await host.run("tsc *.ts --outDir built --strict --module nodenext --types node --skipLibCheck");
  }, 600_000);

  test("there is one graphql, and the command works", async () => {
    expect((await host.run("find node_modules -path '*node_modules/graphql/package.json'")).stdout).toBe(
      "node_modules/graphql/package.json\n",
    );
    await expectToServe(await host.serve("sair-graphql"));
    await host.run("sair-graphql check --demo");
  });

  test.each([
    ["Node's own server", "node built/node.js"],
    ["Express, behind compression()", "node built/express.js", { path: "/api/graphql" }],
    ["Fastify", "node built/fastify.js"],
    ["Hono", "node built/hono.js"],
    ["Bun.serve", "bun bun.js", { hasWebSocket: false }],
    ["node:http under Bun", "bun node.ts", { hasWebSocket: false }],
  ])("%s", async (_, command, options = {}) => {
    await expectToServe(await host.serve(command, options), options);
  });

  test.each([0, 1])("esbuild's bundle %i, away from node_modules", async (index) => {
    const [file] = /(?<=--outfile=)\S+/.exec(BUNDLING[index]);
    await host.run(BUNDLING[index]);
    const cwd = temporaryFolder();
    cpSync(`${folder}/${file}`, `${cwd}/${file}`);
    await expectToServe(await host.serve(`node ${file}`, { cwd }));
  });

  test("under Bun the command serves HTTP, and refuses a WebSocket without harm", async () => {
    const server = await host.serve("bun --bun node_modules/.bin/sair-graphql");
    await expect(firstMessage(server.url, "graphql-transport-ws")).rejects.toThrow("501");
    await expectToServe(server, { hasWebSocket: false });
  });

  test("Vite's dev server, beside its hot reload", async () => {
    const server = await host.serve("vite --host 127.0.0.1 --port $PORT");
    await expectToServe(server);
    expect(await firstMessage(new URL("/", server.url), "vite-hmr")).toContain("connected");
  });

  test("a Next.js route, built with no setting", async () => {
    const site = `${folder}/site`;
    cpSync(`${folder}/app`, `${site}/app`, { recursive: true });
    await host.run("next build site");
    const server = await host.serve("next start site --hostname 127.0.0.1", { path: "/api/graphql" });
    await expectToServe(server, { hasWebSocket: false });
  });

  test("a custom server for Next.js, beside its hot reload", async () => {
    mkdirSync(`${folder}/dev-site/app`, { recursive: true });
    writeFileSync(`${folder}/custom-server.js`, NEXT_CUSTOM_SERVER);
    const server = await host.serve("node custom-server.js");
    // Next.js adds its listener for sockets when it first handles a request.
    await fetch(new URL("/_next/static/none.js", server.url));
    expect(JSON.parse(await firstMessage(new URL("/_next/hmr", server.url)))).toHaveProperty("type");
    await expectToServe(server);
  });

  test("fields and a plugin of the project's own", async () => {
    const server = await host.serve("node built/own-server.js");
    await expectToServe(server);
    const { data } = await server.query('{ creditsLeft run(id: "demo_done") { solverLines goals } }');
    expect(data).toEqual({
      creditsLeft: expect.stringMatching(/ of 50$/),
      run: { solverLines: expect.any(Number), goals: expect.arrayContaining([expect.stringContaining("◇")]) },
    });
    expect((await server.query("query Forbidden { __typename }")).errors).toMatchObject([
      { message: "Not here." },
    ]);
  });

  test("a script with no server answers, and ends by itself", async () => {
    const demo = await startDemo();
    onTestFinished(demo.stop);
    const { stdout } = await host.run("node built/script.js", {
      SAIR_API_URL: demo.apiUrl,
      SAIR_API_KEY: demo.key,
    });
    expect(JSON.parse(stdout).data.usage.credits.dailyAllowance).toBe(50);
  });
});
