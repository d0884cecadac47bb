import type { Socket } from "node:net";
// Under Bun, plain "undici" names a built-in module that lacks `dispatch`.
import { buildConnector, Dispatcher, EnvHttpProxyAgent, Pool } from "undici/index.js";
import { isLoopback } from "../base/loopback.ts";

/** As long as undici gives a direct connection. Its five minutes would let a silent proxy pile up sockets. */
const TUNNEL_TIMEOUT_MS = 10_000;

export interface ProxySettings {
  HTTPS_PROXY?: string;
  NO_PROXY?: string;
}

type Connector = buildConnector.connector;

/** Connections to the API, through the proxy if there is one. */
export class Connections extends Dispatcher {
  /** undici applies NO_PROXY, so this turns false only when it first connects directly. */
  isProxied = false;
  readonly #sockets = new Set<Socket>();
  readonly #agent: Dispatcher;

  constructor(apiUrl: URL, { HTTPS_PROXY, NO_PROXY = "" }: ProxySettings) {
    super();
    const connect = this.#tracking(buildConnector({}));
    if (!HTTPS_PROXY || isLoopback(apiUrl.hostname)) {
      this.#agent = new Pool(apiUrl.origin, { connect });
      return;
    }
    this.isProxied = true;
    this.#agent = new EnvHttpProxyAgent({
      // It would look in process.env for any of these three that is undefined.
      httpProxy: "",
      httpsProxy: HTTPS_PROXY,
      noProxy: NO_PROXY,
      ...loginFor(new URL(HTTPS_PROXY)),
      clientFactory: (proxy) => new Pool(proxy, { connect, headersTimeout: TUNNEL_TIMEOUT_MS }),
      connect: (target, done) => {
        this.isProxied = false;
        connect(target, done);
      },
    });
  }

  override dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    return this.#agent.dispatch(request, handler);
  }

  override async destroy(): Promise<void> {
    const destroyed = this.#agent.destroy();
    // undici leaves the sockets that are still connecting, and those of a pool that its agent has let go.
    for (const socket of this.#sockets) socket.destroy();
    await destroyed;
  }

  /** An AbortSignal would be shorter, but Node 20 leaves a listener on it for every socket. */
  #tracking(connect: Connector): Connector {
    return (target, done) => {
      // undici's connector returns its socket at once, although its type doesn't say so.
      const socket = connect(target, done) as unknown as Socket;
      this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
    };
  }
}

/** Left to itself, undici sends a SOCKS proxy `%40` for `@`, and an HTTP proxy no user that lacks a password. */
function loginFor(proxy: URL) {
  if (!proxy.username) return {};
  const [username, password] = [proxy.username, proxy.password].map(decodeURIComponent);
  return { username, password, token: `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}` };
}
