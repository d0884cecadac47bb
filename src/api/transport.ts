import type { Cancellation } from "../base/cancellation.ts";
import { VERSION } from "../base/version.ts";
import type { Pools } from "../limits/pools.ts";
import type { Answer, NoAnswer } from "./answer.ts";
import { Connections, type ProxySettings } from "./connections.ts";
import { Receiver } from "./receiver.ts";
import { PLAYGROUND_PATH } from "./resource.ts";

const READ_HEADERS = Object.entries({
  "user-agent": `sair-graphql/${VERSION}`,
  accept: "application/json",
  "accept-encoding": "gzip, br",
}).flat();
const WRITE_HEADERS = [...READ_HEADERS, "content-type", "application/json"];

export type ApiRequest = { path: string; key: string } & (
  | { method: "GET"; body?: never }
  | { method: "POST"; body?: string }
);

/** Sends one request. It never retries and follows no redirect, which could carry the key to another host. */
export class Transport {
  readonly #connections: Record<"reads" | "writes", Connections>;
  readonly #origin: string;
  readonly #basePath: string;

  constructor(
    apiUrl: URL,
    proxy: ProxySettings,
    private readonly pools: Pools,
  ) {
    this.#connections = { reads: new Connections(apiUrl, proxy), writes: new Connections(apiUrl, proxy) };
    this.#origin = apiUrl.origin;
    this.#basePath = apiUrl.pathname.replace(/\/+$/, "") + PLAYGROUND_PATH;
  }

  /** Whether requests go through HTTPS_PROXY. It is known once one has been sent. */
  get isProxied(): boolean {
    return this.#connections.reads.isProxied && this.#connections.writes.isProxied;
  }

  send({ method, path, key, body }: ApiRequest, cancellation: Cancellation): Promise<Answer | NoAnswer> {
    const isRead = method === "GET";
    const headers = [
      "authorization",
      `Bearer ${key}`,
      ...(body === undefined ? READ_HEADERS : WRITE_HEADERS),
    ];
    return new Promise((resolve) => {
      // A write's answer never waits for memory: a timeout would leave a paid Run in doubt.
      const limits = isRead ? { pools: this.pools, key } : undefined;
      this.#connections[isRead ? "reads" : "writes"].dispatch(
        {
          origin: this.#origin,
          method,
          path: this.#basePath + path,
          headers,
          body,
          // A kept-alive socket may close just as it is used. A read tries again; a write would be left in doubt.
          reset: !isRead,
          // The client has its own deadline. These are set here, since the SOCKS agent ignores an agent's options.
          headersTimeout: 0,
          bodyTimeout: 0,
        },
        new Receiver(resolve, cancellation, limits),
      );
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.#connections.reads.destroy(), this.#connections.writes.destroy()]);
  }
}
