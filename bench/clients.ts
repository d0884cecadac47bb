import { request } from "node:http";
import { WebSocket } from "ws";

export interface Result {
  data?: Record<string, unknown> | null;
  errors?: { message: string; extensions?: { code?: string } }[];
}

export interface Subscription {
  url: string;
  key: string;
  query: string;
  variables?: object;
  onResult(result: Result): void;
  onEnd?(): void;
}

/** Opens a subscription on a connection of its own, and returns the function that closes it. */
type Subscribe = (subscription: Subscription) => () => void;

function overHttp(accept: string, resultIn: (line: string) => Result | undefined): Subscribe {
  return ({ url, key, query, variables, onResult, onEnd = () => {} }) => {
    const headers = { accept, authorization: `Bearer ${key}`, "content-type": "application/json" };
    const outgoing = request(url, { method: "POST", agent: false, headers }, (response) => {
      let pending = "";
      response
        .setEncoding("utf8")
        .on("error", () => {})
        .on("data", (text: string) => {
          const lines = (pending + text).split("\n");
          pending = lines.pop() ?? "";
          for (const result of lines.map(resultIn)) if (result) onResult(result);
        });
    });
    outgoing
      .on("error", () => {})
      .on("close", onEnd)
      .end(JSON.stringify({ query, variables }));
    return () => outgoing.destroy();
  };
}

const overWebSocket: Subscribe = ({ url, key, query, variables, onResult, onEnd = () => {} }) => {
  const socket = new WebSocket(url.replace("http", "ws"), "graphql-transport-ws");
  const send = (message: object) => socket.send(JSON.stringify(message));
  socket.on("error", () => {}).on("close", onEnd);
  socket.on("open", () => send({ type: "connection_init", payload: { authorization: `Bearer ${key}` } }));
  socket.on("message", (message) => {
    const { type, payload } = JSON.parse(String(message));
    if (type === "connection_ack") return send({ type: "subscribe", id: "1", payload: { query, variables } });
    if (type === "next") return onResult(payload);
    if (type === "error") onResult({ errors: payload });
    socket.close();
  });
  return () => socket.terminate();
};

/** Bare clients, so that thousands fit on the load's one core. The tests use the real ones. */
export const TRANSPORTS = {
  "Server-Sent Events": overHttp("text/event-stream", (line) =>
    line.startsWith("data: {") ? JSON.parse(line.slice(6)) : undefined,
  ),
  WebSocket: overWebSocket,
  "Multipart HTTP": overHttp("multipart/mixed", (line) =>
    line.startsWith("{") ? JSON.parse(line).payload : undefined,
  ),
};

type Operation = Omit<Subscription, "onResult" | "onEnd">;

/** Over WebSocket. It rejects if the socket closes first. */
export function firstResult(operation: Operation): Promise<Result> {
  return new Promise((resolve, reject) => {
    const onResult = (result: Result) => {
      resolve(result);
      close();
    };
    const close = overWebSocket({
      ...operation,
      onResult,
      onEnd: () => reject(new Error("The socket closed")),
    });
  });
}

/** Every result of a subscription that ends by itself. */
export function allResults(operation: Operation, subscribe = overWebSocket): Promise<Result[]> {
  const results: Result[] = [];
  return new Promise((resolve) =>
    subscribe({ ...operation, onResult: (result) => results.push(result), onEnd: () => resolve(results) }),
  );
}

export async function post({ url, key, query, variables }: Operation): Promise<Result> {
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify({ query, variables }) });
  return (await response.json()) as Result;
}
