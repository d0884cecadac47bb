import type { Logger } from "pino";
import { ApiClient } from "../api/client.ts";
import type { Metrics } from "../base/metrics.ts";
import { Callers } from "../caller/callers.ts";
import { type Bounds, MIB } from "../limits/limits.ts";
import { createPools } from "../limits/pools.ts";
import { originPolicy } from "./origins.ts";
import { type ResolveKey, sessionKeys } from "./session-keys.ts";
import type { Config } from "./settings.ts";
import { Shutdown } from "./shutdown.ts";

interface ServiceOptions {
  log: Logger;
  metrics: Metrics;
  bounds: Bounds;
  resolveKey: ResolveKey | undefined;
}

/** All that one gateway's requests share. Two gateways share nothing. */
export function createServices(config: Config, { log, metrics, bounds, resolveKey }: ServiceOptions) {
  const { SAIR_API_URL: apiUrl, UPSTREAM_TIMEOUT_MS: timeoutMs, CACHE_DIR: folder } = config;
  const pools = createPools(bounds, config.MAX_STREAMS);
  const api = new ApiClient({ apiUrl, proxy: config, timeoutMs, metrics, pools });
  const apiAddress = apiUrl.href.replace(/\/+$/, "");
  const callers = new Callers(
    { api, pools, timeoutMs, metrics, pollIntervalMs: config.POLL_INTERVAL_MS },
    { maxBytes: config.CACHE_MAX_MB * MIB, folder, apiAddress, log },
  );
  const origins = originPolicy(config.CORS_ORIGINS, resolveKey !== undefined);
  // A creation may take one timeout, and the reads after it another.
  const shutdown = new Shutdown(2 * timeoutMs + 500);
  return {
    log,
    metrics,
    bounds,
    timeoutMs,
    pools,
    callers,
    origins,
    shutdown,
    /** Present when the host resolves keys, in place of the bearer token. */
    sessionKeyOf: resolveKey && sessionKeys(resolveKey, origins),
    async dispose(): Promise<void> {
      await shutdown.drain();
      await api.close();
      await callers.close();
    },
  };
}

export type Services = ReturnType<typeof createServices>;
