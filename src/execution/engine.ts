import type { Logger } from "pino";
import { ApiClient } from "../api/client.ts";
import type { ProxySettings } from "../api/connections.ts";
import { Capacity } from "../base/capacity.ts";
import { type Bounds, LIMITS, MIB } from "../base/limits.ts";
import type { Metrics } from "../base/metrics.ts";
import { Callers } from "../caller/callers.ts";
import { Disk } from "../caller/kept/disk.ts";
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
  const { SAIR_API_URL: apiUrl, UPSTREAM_TIMEOUT_MS: timeoutMs, CACHE_DIR: root } = settings;
  const bytesInFlight = new Capacity(bounds.bytesInFlight, LIMITS.littleBytes, LIMITS.bytesPerKey);
  const callsInFlight = new Capacity(bounds.callsInFlight, LIMITS.littleCalls);
  const api = new ApiClient({ apiUrl, proxy: settings, timeoutMs, metrics });
  const apiAddress = apiUrl.href.replace(/\/+$/, "");
  const disk =
    root === undefined ? undefined : new Disk({ root, maxBytes: LIMITS.diskBytes, apiAddress, log });
  const callers = new Callers(
    { api, callsInFlight, bytesInFlight, timeoutMs, metrics, pollIntervalMs: settings.POLL_INTERVAL_MS },
    settings.CACHE_MAX_MB * MIB,
    disk,
  );
  return {
    ...createOperations({
      callers,
      maxStreams: settings.MAX_STREAMS,
      patienceMs: timeoutMs,
      metrics,
    }),
    bytesInFlight,
    async dispose(): Promise<void> {
      await api.close();
      await disk?.flush();
    },
  };
}

export type Engine = ReturnType<typeof createEngine>;
