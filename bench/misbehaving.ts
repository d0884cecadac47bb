/** Callers that each try to take more than their share of the soak's own gateway, on loopback. */
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { WebSocket } from "ws";
import { LIMITS } from "../src/limits/limits.ts";
import { post } from "./clients.ts";

const ignore = () => {};
export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));
export const byIds = (fields: string, count: number, prefix = "done") => ({
  query: `query ($ids: [ID!]!) { runsByIds(ids: $ids) { ${fields} } }`,
  variables: { ids: times(count, (index) => `${prefix}-${index}`) },
});

const hugeEvent = (fields: string) => `subscription { runUpdated(id: "live-0") { params { ${fields} } } }`;
const SOLVER_30_TIMES = hugeEvent(times(30, (n) => `a${n}: solverCode`).join(" "));
const TEXT_OF_15_MB = hugeEvent(
  `problems { ${times(140, (n) => `${"a".repeat(900)}${n}: position`).join(" ")} }`,
);

function rawPost(body: object, headers = ""): string {
  const json = JSON.stringify(body);
  return `POST /graphql HTTP/1.1\r\nHost: gateway\r\nContent-Type: application/json\r\n${headers}Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;
}

/**
 * Sends the text and reads only the answer's start, but keeps sending blank lines. Resolves to whether it was dropped
 * within `ms` of that start. Until then, the connection may be waiting for a busy gateway to accept it.
 */
async function stall(url: string, text: string, ms: number): Promise<boolean> {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", ignore);
  socket.write(text);
  await once(socket, "readable", { signal: AbortSignal.timeout(120_000) });
  const giveUpAt = performance.now() + ms;
  while (!socket.destroyed && performance.now() < giveUpAt) {
    await delay(1_000);
    socket.write("\r\n");
  }
  const wasDropped = socket.destroyed;
  socket.destroy();
  return wasDropped;
}

const greeting = (payload: object) => Buffer.from(JSON.stringify({ type: "connection_init", payload }));
/** A mask of zeros lets ws send a message without copying it. */
const UNCOPIED = { generateMask: (mask: Buffer) => void mask.fill(0) };

async function openSocket(url: string, message: Buffer, options = {}): Promise<WebSocket> {
  const socket = new WebSocket(url.replace("http", "ws"), "graphql-transport-ws", options).on(
    "error",
    ignore,
  );
  await once(socket, "open");
  socket.send(message, { binary: false });
  return socket;
}

export async function holdSubscriptions(
  url: string,
  key: string,
  queries: string[],
  holdMs: number,
  onMessage?: (message: Buffer) => void,
) {
  const socket = await openSocket(url, greeting({ authorization: `Bearer ${key}` }));
  await once(socket, "message");
  for (const [id, query] of queries.entries())
    socket.send(JSON.stringify({ type: "subscribe", id: `${id}`, payload: { query } }));
  if (onMessage) socket.on("message", onMessage);
  else socket.pause();
  const pongs = setInterval(() => socket.readyState === socket.OPEN && socket.pong(), 1_000);
  await delay(holdMs);
  clearInterval(pongs);
  socket.terminate();
}

/** Each list is a lane, whose callers follow one another. The lanes run side by side. */
export const MISBEHAVING: Record<string, (url: string) => Promise<unknown>>[] = [
  {
    "4 MB for 250 aliases, with no key": (url) =>
      post({
        url,
        key: "",
        query: `query ($id: ID!) { ${times(250, (n) => `a${n}: problems(setId: $id) { totalCount }`)} }`,
        variables: { id: "İ".repeat(2_000_000) },
      }),
    "200 greetings of 4 MB": (url) => {
      // Encoded once. Encoding and masking 800 MB would block this script for seconds, and the honest callers with it.
      const message = greeting({ junk: "x".repeat(4_000_000) });
      const greet = async (index: number) => {
        await delay(index * 25);
        await once(await openSocket(url, message, UNCOPIED), "close").catch(ignore);
      };
      return Promise.all(times(200, greet));
    },
    "130 made-up keys ask for 250 Runs": (url) =>
      Promise.all(times(130, (n) => post({ url, key: `made_up_${n}`, ...byIds("status", 250) }))),
  },
  {
    "Pipelined requests that are never read": async (url) => {
      const page = await (await fetch(url, { headers: { accept: "text/html" } })).text();
      const { pathname, search } = new URL(/<script[^>]* src="([^"]+)"/.exec(page)?.[1] ?? "", url);
      const get = `GET ${pathname}${search} HTTP/1.1\r\nHost: gateway\r\n\r\n`;
      const wasDropped = await stall(
        url,
        get + get + rawPost(byIds("params { problems { position } }", 250)),
        LIMITS.stalledClientMs + 10_000,
      );
      if (!wasDropped) throw new Error("A stalled client was not dropped");
    },
  },
  {
    "17 event streams never read 15 MB": (url) => {
      const headers = "Accept: text/event-stream\r\nAuthorization: Bearer heavy_stalling\r\n";
      const queries = times(17, (n) => (n % 2 === 0 ? SOLVER_30_TIMES : TEXT_OF_15_MB));
      return Promise.all(queries.map((query) => stall(url, rawPost({ query }, headers), 65_000)));
    },
    "17 WebSockets never read 15 MB, and send pongs": (url) =>
      Promise.all(times(17, () => holdSubscriptions(url, "heavy_stalling", [SOLVER_30_TIMES], 40_000))),
  },
];

export function takeEveryStream(url: string): Promise<void> {
  const queries = times(2_500, () => "subscription { usageUpdated { id } }");
  return holdSubscriptions(url, "heavy_greedy", queries, 8_000, ignore);
}
