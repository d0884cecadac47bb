/**
 * An API that signs every answer with the caller's key, and misbehaves on one call in ten. A key that starts with
 * "heavy" meets no fault and waits 2 s for results, and one that starts with "made_up" gets a 401 after 2 s.
 */
import { createServer, type ServerResponse } from "node:http";
import { PLAYGROUND_PATH } from "../src/api/resource.ts";
import { activeRun, finishedRun, usage } from "../test/support/fixtures.ts";
import { RESULTS, RUNS } from "./data.ts";

const SIGNATURE = "<key>";
const { solverName: _, ...params } = RUNS.large.params;
const BULK = Buffer.from(`${JSON.stringify(params).slice(0, -1)},"solverName":`);
const refusal = (code: string) => JSON.stringify({ ok: false, error: { code, message: "Not now." } });

const FAULTS: ((response: ServerResponse) => void)[] = [
  () => {},
  (response) => response.write('{"ok":true,'),
  (response) => response.socket?.resetAndDestroy(),
  (response) => response.writeHead(429, { "retry-after": "1" }).end(refusal("RATE_LIMITED")),
  (response) => response.writeHead(503).end(refusal("BUSY")),
  (response) => response.end("<html>garbage"),
];

const SLOW_MS = 2_000;
let calls = 0;

function sendRun(response: ServerResponse, id: string, key: string): void {
  const changes = {
    params: SIGNATURE,
    usage: { llmCalls: id.startsWith("done") ? 1 : Math.floor(Date.now() / 5_000) },
  };
  const run = (id.startsWith("done") ? finishedRun : activeRun)(id, changes);
  const [before, after] = JSON.stringify({ ok: true, data: run }).split(`"${SIGNATURE}"`);
  response.write(before);
  response.write(BULK);
  response.end(`${JSON.stringify(key)}}${after}`);
}

createServer((request, response) => {
  if (!request.url?.startsWith(PLAYGROUND_PATH)) return response.end(`${calls}`);
  request.resume();
  const key = request.headers.authorization?.slice("Bearer ".length) ?? "";
  const isHeavy = key.startsWith("heavy");
  calls++;
  if (key.startsWith("made_up")) return setTimeout(() => response.writeHead(401).end(refusal("NO")), SLOW_MS);
  if (!isHeavy && calls % 10 === 0) return FAULTS[(calls / 10) % FAULTS.length]?.(response);
  const [, collection, id, part] = request.url.slice(PLAYGROUND_PATH.length).replace(/\?.*/, "").split("/");
  const send = (data: unknown) => response.end(JSON.stringify({ ok: true, data }));
  if (collection === "usage")
    return send(usage({ credits: { policy: key, available: Math.floor(Date.now() / 20_000) } }));
  if (request.method === "POST") return send({ runId: "live-0" });
  if (collection === "problem-sets")
    return send({ items: RESULTS.map(({ problemId: id }) => ({ id, lhsName: key })) });
  if (part) {
    const items = RESULTS.map((row) => ({ ...row, errorSnippet: key }));
    return setTimeout(() => send({ items, nextCursor: null }), isHeavy ? SLOW_MS : 0);
  }
  if (id) return sendRun(response, id, key);
  return send({ items: [0, 1, 2, 3].map((index) => ({ runId: `done-${index}` })), nextCursor: null });
}).listen(Number(process.env.PORT), "127.0.0.1");
