import { IncomingMessage } from "node:http";
import { normalizeNodeRequest } from "@whatwg-node/server";
import type { YogaServerInstance } from "graphql-yoga";

export const BAD_URL = "The Host header and the path don't make a URL.";

/** Under Express, Yoga rebuilds a request's URL before any hook runs, and answers with a stack if it can't. */
export function refusingBadUrls<Gateway extends YogaServerInstance<object, object>>(
  gateway: Gateway,
): Gateway {
  return new Proxy(gateway, {
    apply(handle, self, args) {
      const [request, response] = args;
      try {
        if (request instanceof IncomingMessage && "query" in request)
          normalizeNodeRequest(request, gateway.fetchAPI);
      } catch {
        return response.writeHead(400).end(BAD_URL);
      }
      return Reflect.apply(handle, self, args);
    },
  });
}
