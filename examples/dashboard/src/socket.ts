import { type Client, createClient } from "graphql-ws";

function clientFor(url: string, key: string): Client {
  let deadline: ReturnType<typeof setTimeout> | undefined;
  const client = createClient({
    url: url.replace(/^http/, "ws"),
    connectionParams: { authorization: `Bearer ${key}` },
    // By default the client gives up when a reconnect meets a 502, as it may during any deploy.
    shouldRetry: () => true,
    retryAttempts: Number.POSITIVE_INFINITY,
    retryWait: (tries) =>
      new Promise((resolve) => setTimeout(resolve, Math.min(2 ** tries, 30) * 1000 * Math.random())),
    // After a laptop's sleep or a change of network, a dead socket still looks open. Only a ping shows it.
    keepAlive: 10_000,
    on: {
      ping(isTheirs) {
        if (!isTheirs) deadline = setTimeout(client.terminate, 15_000);
      },
      pong: (isTheirs) => isTheirs && clearTimeout(deadline),
      closed: () => clearTimeout(deadline),
    },
  });
  return client;
}

/** Made at the first subscription, so that queries also work where there is no WebSocket, as in Node 20. */
export function socketFor(url: string, key: string): Client {
  let made: Client | undefined;
  const client = () => (made ??= clientFor(url, key));
  return {
    on: (event, listener) => client().on(event, listener),
    subscribe: (payload, sink) => client().subscribe(payload, sink),
    iterate: (payload) => client().iterate(payload),
    terminate: () => made?.terminate(),
    dispose: () => made?.dispose(),
  };
}
