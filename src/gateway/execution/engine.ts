import type { Logger } from "pino";
import { ApiClient } from "../../api/client.ts";
import type { ProxySettings } from "../../api/connections.ts";
import type { Metrics } from "../../base/metrics.ts";
import { Callers } from "../../caller/callers.ts";
import { type Bounds, MIB } from "../../limits/limits.ts";
import { createPools } from "../../limits/pools.ts";
import { createOperations } from "./operations.ts";

export interface EngineSettings extends ProxySettings {
  SAIR_API_URL: URL;
  UPSTREAM_TIMEOUT_MS: number;
  POLL_INTERVAL_MS: number;
  CACHE_MAX_MB: number;
  CACHE_DIR?: string;
  MAX_STREAMS: number;
}

/** All the state of one gateway below its doors, and the two functions that run operations on it. */
export function createEngine(settings: EngineSettings, bounds: Bounds, metrics: Metrics, log: Logger) {
  const { SAIR_API_URL: apiUrl, UPSTREAM_TIMEOUT_MS: timeoutMs, CACHE_DIR: folder } = settings;
  const pools = createPools(bounds);
  const api = new ApiClient({ apiUrl, proxy: settings, timeoutMs, metrics, pools });
  const apiAddress = apiUrl.href.replace(/\/+$/, "");
  const callers = new Callers(
    { api, pools, timeoutMs, metrics, pollIntervalMs: settings.POLL_INTERVAL_MS },
    { maxBytes: settings.CACHE_MAX_MB * MIB, folder, apiAddress, log },
  );
  return {
    ...createOperations({
      callers,
      maxStreams: settings.MAX_STREAMS,
      patienceMs: timeoutMs,
      metrics,
    }),
    bytesInFlight: pools.bytesInFlight,
    async dispose(): Promise<void> {
      await api.close();
      await callers.close();
    },
  };
}

export type Engine = ReturnType<typeof createEngine>;
