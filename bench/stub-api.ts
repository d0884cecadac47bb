/** An API whose answers are serialised in advance. A key that starts with "gzip" gets them compressed. */
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { gzipSync } from "node:zlib";
import { PLAYGROUND_PATH } from "../src/api/resource.ts";
import { activeRun, snapshots, usage } from "../test/support/fixtures.ts";
import { control } from "./control.ts";
import { RESULTS, RUNS } from "./data.ts";

const HISTORY_LENGTH = 150;

const encode = (data: unknown) => Buffer.from(JSON.stringify({ ok: true, data }));
const encoded = new Map<string, Buffer>();
let liveProgress = 0;

function dataAt(route: string): unknown {
  const { pathname, searchParams } = new URL(route, "http://stub");
  const [, collection, id, part] = pathname.split("/");
  const start = Number(searchParams.get("cursor"));
  const end = start + Number(searchParams.get("limit"));
  const page = (items: unknown[]) => ({
    items: items.slice(start, end),
    nextCursor: end < items.length ? `${end}` : null,
  });
  if (collection === "usage") return usage();
  if (collection === "problem-sets")
    return {
      items: snapshots(1_000).map(({ problemId: id, lhsText, rhsText }) => ({ id, lhsText, rhsText })),
    };
  if (part) return page(RESULTS);
  if (!id) return page(Array.from({ length: HISTORY_LENGTH }, (_, index) => ({ runId: `done-${index}` })));
  return RUNS[id as keyof typeof RUNS];
}

function bodyFor(route: string, isGzip: boolean): Buffer {
  if (route === "/runs/live") {
    return encode(
      activeRun("live", { params: RUNS.large.params, progress: { completedProblems: liveProgress } }),
    );
  }
  const variant = `${isGzip} ${route}`;
  const body = encoded.get(variant) ?? (isGzip ? gzipSync(bodyFor(route, false)) : encode(dataAt(route)));
  encoded.set(variant, body);
  return body;
}

function answer(request: IncomingMessage, response: ServerResponse): void {
  const { url = "", method, headers } = request;
  if (method === "POST")
    return void request.resume().on("end", () => response.end(encode({ runId: "small" })));
  const route = url.slice(PLAYGROUND_PATH.length).replace(/-\d+/, "");
  const isGzip = headers.authorization?.startsWith("Bearer gzip") === true;
  const body = bodyFor(route, isGzip);
  response.writeHead(200, {
    "content-type": "application/json",
    "content-length": body.length,
    "x-ratelimit-limit": "1000000",
    "x-ratelimit-remaining": "999999",
    "x-ratelimit-reset": `${Math.ceil(Date.now() / 60_000) * 60}`,
    ...(isGzip && { "content-encoding": "gzip" }),
  });
  response.end(body);
}

const api = control({ advance: () => liveProgress++ });
createServer({ keepAliveTimeout: 60_000 }, (request, response) =>
  api(request, response, () => answer(request, response)),
).listen(Number(process.env.PORT), "127.0.0.1");
