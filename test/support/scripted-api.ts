import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../../src/base/listen.ts";

const BASE = "/v1/competitions/mathematics-distillation-challenge-equational-theories-stage2/playground";

/* A reply is a function of the call. It may answer late, or never. */

export const raw = (status, body, headers?) => (call) => call.response.writeHead(status, headers).end(body);
export const ok = (data, headers?) => raw(200, JSON.stringify({ ok: true, data }), headers);
export const refuse = (status, code, message = "No.", headers?) =>
  raw(status, JSON.stringify({ ok: false, error: { code, message } }), headers);
export const page = (items, nextCursor = null) => ok({ items, nextCursor });
export const drop = (call) => call.response.destroy();
export const hang = () => {};

/** Gives the replies in order, and then the last one for good. */
export function inTurn(...replies) {
  return (call) => (replies.length > 1 ? replies.shift() : replies[0])(call);
}

export function rateLimit(remaining, resetInSeconds) {
  const reset = Math.ceil(Date.now() / 1000) + resetInSeconds;
  return {
    "x-ratelimit-limit": "360",
    "x-ratelimit-remaining": `${remaining}`,
    "x-ratelimit-reset": `${reset}`,
  };
}

/**
 * An API on loopback. `routes` maps "/usage" or "POST /runs" to a reply, "*" takes the rest,
 * and a test may change it as it goes.
 */
export async function scriptedApi(routes = {}) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const target = request.url.replace(BASE, "");
    const [path, search] = target.split("?");
    const route = request.method === "GET" ? path : `${request.method} ${path}`;
    const call = {
      route,
      target,
      query: Object.fromEntries(new URLSearchParams(search)),
      key: request.headers.authorization?.replace("Bearer ", ""),
      id: path.split("/")[2],
      headers: request.headers,
      at: Date.now(),
      response,
      wasAborted: false,
      body: await buffer(request),
    };
    response.on("close", () => {
      call.wasAborted = !response.writableFinished;
    });
    // Node's own would ignore a test's clock.
    response.setHeader("date", new Date().toUTCString());
    calls.push(call);
    (routes[route] ?? routes["*"] ?? refuse(404, "NOT_FOUND"))(call);
  });
  const origin = await listen(server, "127.0.0.1", 0);
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `${origin}/v1`,
    routes,
    calls,
    called: () => calls.map((call) => call.route),
    callsTo: (route) => calls.filter((call) => call.route === route),
  };
}
