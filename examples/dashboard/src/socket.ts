import { createClient } from "graphql-ws";

export function socketFor(url: string, key: string) {
  return createClient({
    url: url.replace(/^http/, "ws"),
    connectionParams: { authorization: `Bearer ${key}` },
    // By default the client gives up when a reconnect meets a 502, as it may during any deploy.
    shouldRetry: () => true,
    retryAttempts: Number.POSITIVE_INFINITY,
    retryWait: (tries) =>
      new Promise((resolve) => setTimeout(resolve, Math.min(2 ** tries, 30) * 1000 * Math.random())),
  });
}
