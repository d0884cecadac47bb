import { refusingBadUrls } from "./gateway/bad-urls.ts";
import { buildGateway, type Gateway, type GatewayOptions } from "./gateway/gateway.ts";
import { createLog } from "./gateway/log.ts";
import { readConfig, type Settings } from "./gateway/settings.ts";
import { schema } from "./schema/schema.ts";

export type { Problem } from "./api/lists.ts";
export type { Run } from "./api/run.ts";
export type { ProblemSnapshot } from "./api/run-shape.ts";
export type { Usage } from "./api/usage.ts";
export type { ResolveKey } from "./gateway/session-keys.ts";
export { dropStalledClients } from "./limits/stalled-clients.ts";
export type { Loaders } from "./loaders/loaders.ts";
export type { RunResult } from "./rules/run-result.ts";
export type { Context } from "./schema/context.ts";
export { type Gateway, type GatewayOptions, type Settings, schema };

/** `settings` takes the environment's names and text. Nothing is read from `process.env` unless you pass it. */
export function createGateway(options: GatewayOptions & { settings?: Settings } = {}): Gateway {
  const config = readConfig(options.settings ?? {});
  // Plugins wrap a schema's resolvers in place, so the exported one is never served itself.
  const own = options.schema === schema ? { ...options, schema: undefined } : options;
  return refusingBadUrls(buildGateway(config, own, { log: createLog(config.LOG_LEVEL) }).gateway);
}
