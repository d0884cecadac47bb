import { randomUUID } from "node:crypto";
import { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { Logger } from "pino";
import { addCorsHeaders, mayOpenWebSocket } from "./cors.ts";
import { ASSETS_PATH, sendAsset } from "./graphiql/assets.ts";
import type { DemoFacts } from "./graphiql/examples.ts";
import { sendPage } from "./graphiql/page.ts";
import { HttpTransport } from "./http-transport.ts";
import { acceptedBy } from "./media-types.ts";
import type { TransportServices } from "./pipeline.ts";
import type { Config } from "./settings.ts";
import { WebSocketTransport } from "./websocket-transport.ts";

export interface RouterOptions extends TransportServices {
  corsOrigins: Config["CORS_ORIGINS"];
  demo: DemoFacts | undefined;
  isReady(): boolean;
  log: Logger;
}

function pathOf({ url = "" }: IncomingMessage): string {
  return url.replace(/\/?(\?.*)?$/s, "");
}

/** Sends each request to its handler by exact path, give or take a trailing slash. */
export class Router {
  readonly #http: HttpTransport;
  readonly #webSockets: WebSocketTransport;

  constructor(private readonly options: RouterOptions) {
    this.#http = new HttpTransport(options);
    this.#webSockets = new WebSocketTransport(options);
  }

  readonly onRequest = (request: IncomingMessage, response: ServerResponse): void => {
    const requestId = randomUUID();
    this.#route(request, response, requestId)?.catch((error: Error) => {
      this.options.log.error({ requestId, stack: error.stack }, "Unexpected error");
      response.destroy();
    });
  };

  readonly onUpgrade = (request: IncomingMessage, stream: Duplex, head: Buffer): void => {
    const refuse = (status: number) =>
      stream
        .on("error", () => {})
        .end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () =>
          stream.destroy(),
        );
    if (pathOf(request) !== "/graphql") refuse(404);
    else if (!mayOpenWebSocket(request, this.options.corsOrigins)) refuse(403);
    else this.#webSockets.upgrade(request, stream, head, randomUUID());
  };

  #route(request: IncomingMessage, response: ServerResponse, requestId: string): Promise<void> | undefined {
    const headers: OutgoingHttpHeaders = {
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
      "x-request-id": requestId,
    };
    const sendText = (status: number, text: string, more?: OutgoingHttpHeaders) => {
      response
        .writeHead(status, { ...headers, "content-type": "text/plain; charset=utf-8", ...more })
        .end(text);
      return undefined;
    };
    const notFound = () => sendText(404, "Not found. GraphQL is at /graphql.\n");

    const path = pathOf(request);
    switch (path) {
      case "/graphql": {
        addCorsHeaders(headers, request, this.options.corsOrigins);
        if (request.method === "OPTIONS") return sendText(204, "");
        const accepted = acceptedBy(request.headers.accept);
        if (request.method === "GET" && accepted.prefersHtml)
          return sendPage(response, headers, this.options.demo);
        return this.#http.serve({ request, response, requestId, accepted, headers });
      }
      case "/healthz":
        return sendText(200, "ok\n");
      case "/readyz":
        return this.options.isReady() ? sendText(200, "ready\n") : sendText(503, "stopping\n");
      case "":
        return sendText(302, "", { location: "/graphql" });
      default:
        return (path.startsWith(ASSETS_PATH) && sendAsset(path, request, response, headers)) || notFound();
    }
  }
}
