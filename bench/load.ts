import { Pool } from "undici";
import type { Api, Server } from "./processes.ts";

export interface Workload {
  body(request: number): string;
  key(request: number): string;
  /** Throws on a wrong answer. */
  check(answer: { data?: unknown; errors?: unknown }): void;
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

/** Warms up for `seconds`, and then measures for as long again. */
export async function measureWarm(
  server: Server,
  api: Api,
  workload: Workload,
  seconds: number,
  connections: number,
) {
  await applyLoad(server, workload, seconds, connections);
  const callsBefore = await api.calls();
  const load = await applyLoad(server, workload, seconds, connections);
  return { ...load, calls: ((await api.calls()) - callsBefore) / load.requests, peakMb: server.peakMb() };
}

export function printRow(...cells: (string | number)[]): void {
  const format = (cell: string | number) =>
    typeof cell === "string" ? cell : cell.toLocaleString("en", { maximumFractionDigits: cell < 10 ? 2 : 0 });
  console.log(`| ${cells.map(format).join(" | ")} |`);
}

/** The first `labels` columns hold text, and the rest numbers. */
export function printHeader(labels: number, ...titles: string[]): void {
  console.log();
  printRow(...titles);
  printRow(...titles.map((_, column) => (column < labels ? "---" : "--:")));
}
