import { pino } from "pino";
import { onTestFinished } from "vitest";
import { serve } from "../../src/cli/serve.ts";
import { startDemo } from "../../src/demo/index.ts";
import { readConfig } from "../../src/gateway/settings.ts";
import { clientOf } from "./client.ts";
import { scriptedApi } from "./scripted-api.ts";

export const KEY = "sair_first_key";

async function start(
  apiUrl,
  key,
  settings,
  surroundings,
  options = process.env.PLAIN_LIBRARY ? {} : undefined,
) {
  const logs = [];
  const config = readConfig({ PORT: "0", POLL_INTERVAL_MS: "5", SAIR_API_URL: apiUrl, ...settings });
  const log = pino({ level: config.LOG_LEVEL }, { write: (line) => logs.push(JSON.parse(line)) });
  const gateway = await serve(config, { log, ...surroundings }, options);
  return { ...clientOf(gateway.url, key), gateway, logs };
}

/**
 * A gateway in this process, in front of a scripted API, with a client that holds KEY. It has the command's two
 * plugins, unless `options` are given or PLAIN_LIBRARY is set in the environment.
 */
export async function gatewayFor(routes = {}, settings = {}, bounds?, options?) {
  let started: Awaited<ReturnType<typeof start>>;
  // Clean-ups run last to first: the API must go before the gateway, which waits for its calls.
  onTestFinished(() => started?.gateway.stop());
  const api = await scriptedApi(routes);
  started = await start(api.url, KEY, settings, { bounds }, options);
  return { ...started, api };
}

export async function demoGateway(settings = {}) {
  const demo = await startDemo();
  const started = await start(
    String(demo.apiUrl),
    demo.key,
    { POLL_INTERVAL_MS: "50", ...settings },
    { demo },
  );
  onTestFinished(() => started.gateway.stop().then(demo.stop));
  return { ...started, demo };
}
