import type { Logger } from "pino";
import { ApiClient } from "../api/client.ts";
import type { ProxySettings } from "../api/dispatchers.ts";
import { Capacity } from "../base/capacity.ts";
import { type Bounds, LIMITS, MIB } from "../base/limits.ts";
import type { Metrics } from "../base/metrics.ts";
import { Callers } from "../caller/callers.ts";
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
export function createEngine(settings: EngineSettings, bounds: Bounds, metrics: Metrics, _log: Logger) {
  const bytesInFlight = new Capacity(bounds.bytesInFlight, LIMITS.littleBytes);
  const api = new ApiClient({
    apiUrl: settings.SAIR_API_URL,
    proxy: settings,
    timeoutMs: settings.UPSTREAM_TIMEOUT_MS,
    callsInFlight: new Capacity(bounds.callsInFlight, LIMITS.littleCalls),
    bytesInFlight,
    metrics,
  });
  const callers = new Callers(
    { api, metrics, pollIntervalMs: settings.POLL_INTERVAL_MS },
    settings.CACHE_MAX_MB * MIB,
  );
  return {
    ...createOperations({ callers, bytesInFlight, maxStreams: settings.MAX_STREAMS, metrics }),
    bytesInFlight,
    async dispose(): Promise<void> {
      callers.forgetFinishedRuns();
      await api.close();
    },
  };
}

export type Engine = ReturnType<typeof createEngine>;
