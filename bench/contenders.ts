import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { PLAYGROUND_PATH } from "../src/api/resource.ts";
import { freePort } from "../test/support/free-port.ts";
import { NODE, newFolder, pathTo, type Server, startGateway, startServer } from "./processes.ts";

export const OURS = "sair-graphql";
export const BY_HAND = "Yoga, written by hand";
export const CACHING_PEER = "Mercurius, hand-written cache";

const TYPES = readFileSync(pathTo("peers/types.graphql"), "utf8");

/** Compiled ahead, so that no TypeScript loader counts against a peer. */
function startNodePeer(name: string, api: string, env = {}): Promise<Server> {
  const outfile = pathTo(`dist/${name}.js`);
  buildSync({
    entryPoints: [pathTo(`peers/${name}.ts`)],
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
  });
  const settings = { NODE_ENV: "production", PLAYGROUND_URL: api + PLAYGROUND_PATH, TYPES, ...env };
  return startServer(0, [process.execPath, outfile], settings);
}

async function startTailcall(binary: string, api: string): Promise<Server> {
  const PORT = await freePort();
  const from = (path: string) => `@http(url: "${api}${PLAYGROUND_PATH}${path}", select: "{{.data}}")`;
  const config = `${newFolder()}/tailcall.graphql`;
  writeFileSync(
    config,
    `schema @server(port: ${PORT}, hostname: "127.0.0.1", workers: 1) @upstream(allowedHeaders: ["authorization"]) { query: Query }
    type Query { run(id: ID!): Run ${from("/runs/{{.args.id}}")} usage: Usage ${from("/usage")} } ${TYPES}`,
  );
  // With these two, Tailcall sends neither telemetry nor an update check.
  const env = {
    PORT,
    TAILCALL_TRACKER: "false",
    XDG_CACHE_HOME: newFolder(),
    TAILCALL_LOG_LEVEL: "error",
  };
  return startServer(0, [binary, "start", config], env);
}

const { TAILCALL } = process.env;

export const CONTENDERS: Record<string, (api: string, env?: object) => Promise<Server>> = {
  [OURS]: startGateway,
  "sair-graphql as a library": (api) =>
    startServer(0, [...NODE, pathTo("library.js")], { SAIR_API_URL: api }),
  [BY_HAND]: (api) => startNodePeer("yoga", api),
  Mercurius: (api) => startNodePeer("mercurius", api),
  [CACHING_PEER]: (api) => startNodePeer("mercurius", api, { KEEP_FINISHED: "1" }),
  "Apollo Server": (api) => startNodePeer("apollo", api),
  ...(TAILCALL && { Tailcall: (api: string) => startTailcall(TAILCALL, api) }),
};
