import type { Server } from "node:http";
import { listen } from "../base/listen.ts";
import { buildGateway, type GatewayOptions, type Surroundings } from "../gateway/gateway.ts";
import { type Config, SettingError } from "../gateway/settings.ts";
import { waitUntil } from "../gateway/shutdown.ts";
import { LIMITS } from "../limits/limits.ts";
import { requireGraphiqlBuild } from "./graphiql-build.ts";
import { createHttpServer } from "./http-server.ts";
import { useCompiler } from "./plugins/use-compiler.ts";
import { useSplicing } from "./plugins/use-splicing.ts";

/** How long a busy gateway fails its readiness probe before it stops listening. */
const NOTICE_MS = 1_000;

/** The library behind a Node server, with the metrics on a second one. Its two plugins only save CPU. */
export async function serve(
  config: Config,
  surroundings: Surroundings,
  options: GatewayOptions = { plugins: [useCompiler(), useSplicing()] },
) {
  const prometheus =
    config.METRICS_PORT === undefined ? undefined : (await import("./prometheus.ts")).createPrometheus();
  const { gateway, services } = buildGateway(config, options, {
    ...surroundings,
    metrics: prometheus?.metrics,
    loadGraphiqlBuild: requireGraphiqlBuild,
  });
  const { server, stopListening, closeUnused, closeAll } = createHttpServer(gateway, services.bounds);
  server.maxConnections = config.MAX_STREAMS + LIMITS.connectionsBesideStreams;
  // Node accepts one connection in each turn of the event loop, so other work makes way while they keep coming.
  server.on("connection", () => {
    services.pools.events.skipNextTurn();
    services.pools.largeAnswers.skipNextTurn();
  });

  const origin = await listenAs("PORT", server, config.HOST, config.PORT);
  const metricsOrigin =
    prometheus && (await listenAs("METRICS_PORT", prometheus.server, config.HOST, config.METRICS_PORT ?? 0));

  return {
    url: origin + gateway.graphqlEndpoint,
    metricsUrl: metricsOrigin && `${metricsOrigin}/metrics`,
    /** Lets queries and creations finish, and breaks off streams so that their clients reconnect. */
    async stop(): Promise<void> {
      const { shutdown } = services;
      shutdown.isReady = false;
      await waitUntil(() => shutdown.isIdle, NOTICE_MS);
      stopListening();
      await shutdown.drain(() => closeUnused() === 0);
      closeAll();
      prometheus?.server.close().closeAllConnections();
      await gateway.dispose();
    },
  };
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
