import type { Socket } from "node:net";
import { buildConnector, Dispatcher, EnvHttpProxyAgent, Pool } from "undici";
import { isLoopback } from "../base/loopback.ts";
import { ProxyUnreachable } from "./connection-faults.ts";

/** As long as undici gives a direct connection. Its five minutes would let a silent proxy pile up sockets. */
const TUNNEL_TIMEOUT_MS = 10_000;

export interface ProxySettings {
  HTTPS_PROXY?: string;
  NO_PROXY?: string;
}

type Connector = buildConnector.connector;

/** Connections to the API, through the proxy if there is one. */
export class Connections extends Dispatcher {
  readonly #sockets = new Set<Socket>();
  readonly #agent: Dispatcher;

  constructor(apiUrl: URL, { HTTPS_PROXY, NO_PROXY = "" }: ProxySettings) {
    super();
    const connect = this.#tracking(buildConnector({}));
    this.#agent =
      HTTPS_PROXY && !isLoopback(apiUrl.hostname)
        ? new EnvHttpProxyAgent({
            // It would look in process.env for any of these three that is undefined.
            httpProxy: "",
            httpsProxy: HTTPS_PROXY,
            noProxy: NO_PROXY,
            connect,
            clientFactory: (proxy) =>
              new Pool(proxy, { connect: blamingProxy(connect), headersTimeout: TUNNEL_TIMEOUT_MS }),
          })
        : new Pool(apiUrl.origin, { connect });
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

function blamingProxy(connect: Connector): Connector {
  return (target, done) =>
    connect(target, (cause, socket) =>
      cause ? done(new ProxyUnreachable(cause), null) : done(null, socket),
    );
}
