import { request } from "node:http";
import { createClient } from "graphql-ws";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";

export const codesOf = (answer) => (answer.errors ?? []).map((error) => error.extensions.code);

/** Collects an async iterable of results. A rejection becomes one more result, so that transports compare alike. */
export async function collect(results) {
  const all = [];
  try {
    for await (const result of results) all.push(result);
  } catch (errors) {
    all.push({ errors });
  }
  return all;
}

/** A small client for one gateway and one key. */
export function clientOf(url, key) {
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const post = (body, more = {}) =>
    fetch(url, { method: "POST", body, duplex: "half", ...more, headers: { ...headers, ...more.headers } });

  /** Server-Sent Events, read by hand so that a test sees exactly how the stream ends. */
  function subscribe(query, variables?) {
    const outgoing = request(url, {
      method: "POST",
      agent: false,
      headers: { ...headers, accept: "text/event-stream" },
    });
    const stream = {
      events: [],
      state: "open",
      response: undefined,
      close: () => outgoing.destroy(),
      ended: undefined,
    };
    stream.ended = new Promise((resolve) => {
      let pending = "";
      const end = () => {
        if (stream.state === "open") stream.state = "broken";
        resolve(stream.events);
      };
      outgoing.on("error", end).on("response", (response) => {
        stream.response = response.on("error", end).on("close", end);
        response.setEncoding("utf8").on("data", (text) => {
          const messages = (pending + text).split("\n\n");
          pending = messages.pop();
          for (const message of messages) {
            if (message.startsWith("event: next"))
              stream.events.push(JSON.parse(message.split("\ndata: ")[1]));
            if (message.startsWith("event: complete")) stream.state = "complete";
          }
        });
      });
    });
    outgoing.end(JSON.stringify({ query, variables }));
    onTestFinished(stream.close);
    return stream;
  }

  function webSocket(options = {}) {
    const client = createClient({
      url: url.replace("http", "ws"),
      webSocketImpl: WebSocket,
      connectionParams: { authorization: headers.authorization },
      retryAttempts: 0,
      onNonLazyError() {},
      ...options,
    });
    onTestFinished(() => client.terminate());
    return client;
  }

  return {
    url,
    post,
    subscribe,
    webSocket,
    query: async (query, variables?, more?) =>
      (await post(JSON.stringify({ query, variables }), more)).json(),
    as: (otherKey) => clientOf(url, otherKey),
  };
}
