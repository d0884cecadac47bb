import type { Server } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import type { Logger } from "pino";
import { Cancellation } from "../base/cancellation.ts";
import { type Bounds, LIMITS } from "../base/limits.ts";
import { listen } from "../base/listen.ts";
import { NO_METRICS } from "../base/metrics.ts";
import { createEngine } from "../execution/engine.ts";
import type { DemoFacts } from "./graphiql/examples.ts";
import { createHttpServer } from "./http-server.ts";
import { Pipeline } from "./pipeline.ts";
import { Router } from "./router.ts";
import { type Config, SettingError } from "./settings.ts";

/** Connections besides the streams. */
const MAX_CONNECTIONS = 8_192;
/** How long a busy gateway fails its readiness probe before it stops listening. */
const NOTICE_MS = 1_000;

export interface GatewayOptions {
  demo?: DemoFacts;
  /** In place of the process-wide limits, which take too much to reach in a test. */
  bounds?: Partial<Bounds>;
}

export interface Gateway {
  url: string;
  metricsUrl: string | undefined;
  /** Lets queries and creations finish, and breaks off streams so that their clients reconnect. */
  stop(): Promise<void>;
}

export async function startGateway(
  config: Config,
  log: Logger,
  options: GatewayOptions = {},
): Promise<Gateway> {
  const bounds = { ...LIMITS, ...options.bounds };
  const prometheus =
    config.METRICS_PORT === undefined ? undefined : (await import("./prometheus.ts")).createPrometheus();
  const metrics = prometheus?.metrics ?? NO_METRICS;
  const engine = createEngine(config, bounds, metrics, log);
  const { bytesInFlight } = engine;
  const pipeline = new Pipeline({
    engine,
    trustedDocuments: config.TRUSTED_DOCUMENTS,
    metrics,
    log,
  });

  let isReady = true;
  const serving = new Cancellation();
  const router = new Router({
    pipeline,
    bytesInFlight,
    stalledClientMs: bounds.stalledClientMs,
    serving,
    corsOrigins: config.CORS_ORIGINS,
    demo: options.demo,
    isReady: () => isReady,
    log,
  });
  const { server, stopListening, closeUnused, closeAll } = createHttpServer(
    router,
    config.MAX_STREAMS + MAX_CONNECTIONS,
  );

  const origin = await listenAs("PORT", server, config.HOST, config.PORT);
  const metricsOrigin =
    prometheus && (await listenAs("METRICS_PORT", prometheus.server, config.HOST, config.METRICS_PORT ?? 0));

  async function stop(): Promise<void> {
    isReady = false;
    await waitUntil(() => pipeline.running === 0, NOTICE_MS);
    stopListening();
    serving.cancel();
    // A creation and the reads after it have a deadline each.
    await waitUntil(() => closeUnused() + pipeline.running === 0, 2 * config.UPSTREAM_TIMEOUT_MS + NOTICE_MS);
    closeAll();
    prometheus?.server.close().closeAllConnections();
    await engine.dispose();
  }

  return { url: `${origin}/graphql`, metricsUrl: metricsOrigin && `${metricsOrigin}/metrics`, stop };
}

async function listenAs(setting: string, server: Server, host: string, port: number): Promise<string> {
  try {
    return await listen(server, host, port);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE")
      throw new SettingError(`Port ${port} is already in use. Set ${setting} to a free one.`);
    throw new SettingError(`Can't listen on port ${port} (${code}). Check HOST and ${setting}.`);
  }
}

async function waitUntil(isSo: () => boolean, atMostMs: number): Promise<void> {
  const giveUpAt = performance.now() + atMostMs;
  while (!isSo() && performance.now() < giveUpAt) await delay(10);
}
