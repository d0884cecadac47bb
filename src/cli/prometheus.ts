import { createServer, type Server } from "node:http";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { Metrics } from "../base/metrics.ts";

/** The metrics, and a server for their own port, so that they are never exposed with /graphql. */
export function createPrometheus(): { metrics: Metrics; server: Server } {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const counter = (name: string, help: string, ...labelNames: string[]) =>
    new Counter({ name, help, labelNames, registers });

  const operations = counter(
    "graphql_operations_total",
    "GraphQL operations.",
    "transport",
    "type",
    "outcome",
  );
  const apiCalls = counter(
    "upstream_requests_total",
    "Calls to the API, retries included.",
    "route",
    "outcome",
  );
  const callsSaved = counter(
    "upstream_calls_saved_total",
    "Calls to the API that were not needed.",
    "reason",
  );
  const openStreams = new Gauge({ name: "open_streams", help: "Open subscriptions.", registers });

  return {
    metrics: {
      operation: (transport, type, ok) => operations.inc({ transport, type, outcome: ok ? "ok" : "error" }),
      apiCall: (route, outcome) => apiCalls.inc({ route, outcome }),
      callsSaved: (reason, count) => callsSaved.inc({ reason }, count),
      openStreams: (count) => openStreams.set(count),
    },
    server: createServer(async (request, response) => {
      if (request.url !== "/metrics") return response.writeHead(404).end();
      const text = await registry.metrics();
      response.writeHead(200, { "content-type": registry.contentType }).end(text);
    }),
  };
}
