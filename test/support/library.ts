import { createServer } from "node:http";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { listen } from "../../src/base/listen.ts";
import { buildGateway } from "../../src/gateway/gateway.ts";
import { readConfig } from "../../src/gateway/settings.ts";
import { clientOf } from "./client.ts";
import { KEY } from "./gateway.ts";
import { scriptedApi } from "./scripted-api.ts";

/** A gateway on a plain Node server, as docs/library.md sets it up, in front of a scripted API. */
export async function libraryFor(routes = {}, options = {}, settings = {}, bounds?) {
  const logs = [];
  const server = createServer();
  // Clean-ups run last to first: the API must go before the gateway, which waits for its calls.
  onTestFinished(() => {
    server.close().closeAllConnections();
    return gateway.dispose();
  });
  const api = await scriptedApi(routes);
  const config = readConfig({ POLL_INTERVAL_MS: "5", SAIR_API_URL: api.url, ...settings });
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
  const { gateway } = buildGateway(config, options, { log, bounds });
  server.on("request", gateway).on("upgrade", gateway.upgrade);
  const url = (await listen(server, "127.0.0.1", 0)) + gateway.graphqlEndpoint;
  return { ...clientOf(url, KEY), gateway, server, api, logs };
}
