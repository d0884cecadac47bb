import assert from "node:assert/strict";
import { Pool } from "undici";
import type { Api, Server } from "./processes.ts";

export interface Workload {
  body(request: number): string;
  key(request: number): string;
  /** Throws on a wrong answer. */
  check(answer: { data?: unknown; errors?: unknown }): void;
}

/** A workload whose answer only has to be free of errors. By default, each request has a new key. */
export function asking(
  query: string | ((request: number) => string),
  options: { variables?: object; key?: Workload["key"] } = {},
): Workload {
  const fixed = typeof query === "string" && JSON.stringify({ query, variables: options.variables });
  return {
    body: (request) => fixed || JSON.stringify({ query: typeof query === "string" ? query : query(request) }),
    key: options.key ?? ((request) => `sair_${request}`),
    check(answer) {
      const { data, errors } = answer;
      if (!data || errors || Object.values(data).includes(null))
        assert.fail(`A wrong answer: ${JSON.stringify(errors ?? answer).slice(0, 1_000)}`);
    },
  };
}

let requestsSoFar = 0;

/** Keeps `connections` requests in flight. One answer in fifty is parsed and checked, and all others must be as long. */
export async function applyLoad(server: Server, workload: Workload, seconds: number, connections: number) {
  const pool = new Pool(server.origin, { connections });
  const latencies: number[] = [];
  const rightLengths = new Set<number>();
  const cpuBefore = server.cpuMicroseconds();
  const startedAt = performance.now();

  async function keepAsking(): Promise<void> {
    while (performance.now() - startedAt < seconds * 1000) {
      const request = requestsSoFar++;
      const headers = {
        "content-type": "application/json",
        authorization: `Bearer ${workload.key(request)}`,
      };
      const sentAt = performance.now();
      const { body } = await pool.request({
        method: "POST",
        path: "/graphql",
        headers,
        body: workload.body(request),
      });
      const chunks: Buffer[] = await body.toArray();
      latencies.push(performance.now() - sentAt);
      const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
      if (request % 50 === 0 || !rightLengths.has(length))
        workload.check(JSON.parse(Buffer.concat(chunks).toString()));
      rightLengths.add(length);
    }
  }

  await Promise.all(Array.from({ length: connections }, keepAsking));
  const elapsedSeconds = (performance.now() - startedAt) / 1000;
  const cpu = server.cpuMicroseconds() - cpuBefore;
  await pool.close();
  latencies.sort((a, b) => a - b);
  const requests = latencies.length;
  return {
    requests,
    perSecond: requests / elapsedSeconds,
    cpuPerRequest: cpu / requests,
    medianMs: latencies[Math.floor(requests / 2)] ?? 0,
    p99Ms: latencies[Math.floor(requests * 0.99)] ?? 0,
  };
}

/** As `applyLoad`, with the API calls for each request. */
export async function measure(
  server: Server,
  api: Api,
  workload: Workload,
  seconds: number,
  connections: number,
) {
  const callsBefore = await api.calls();
  const load = await applyLoad(server, workload, seconds, connections);
  return { ...load, calls: ((await api.calls()) - callsBefore) / load.requests };
}
