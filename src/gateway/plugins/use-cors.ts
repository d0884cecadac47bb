import { useCORS } from "@whatwg-node/server";
import type { Plugin } from "graphql-yoga";
import { isLoopback } from "../../base/loopback.ts";
import type { Config } from "../settings.ts";

type Origins = Config["CORS_ORIGINS"];

export function isAllowedOrigin(origin: string, allowed: Origins): boolean {
  if (allowed) return allowed === "*" || allowed.includes(origin);
  const url = URL.parse(origin);
  // Browsers keep every name under localhost on this machine. Other resolvers may not, so it holds only here.
  return url?.origin === origin && (isLoopback(url.hostname) || url.hostname.endsWith(".localhost"));
}

/** Yoga's CORS, for allowed origins only. Never with credentials: a page sets the key's header itself. */
export function useCors(allowed: Origins): Plugin {
  const cors = useCORS(({ headers }) => {
    const origin = headers.get("origin");
    if (origin === null || !isAllowedOrigin(origin, allowed)) return false;
    return {
      origin,
      credentials: false,
      methods: ["GET", "POST"],
      exposedHeaders: ["X-Request-Id"],
      // Clients add headers of their own, and none of them goes any further than this process.
      allowedHeaders: headers.get("access-control-request-headers")?.split(", "),
      maxAge: 7200,
    };
  });
  return {
    onRequest: cors.onRequest,
    onResponse(event) {
      const { headers } = event.response;
      const vary = headers.get("vary");
      headers.set("vary", vary ? `${vary}, Origin` : "Origin");
      if (!event.request.headers.has("origin")) return;
      cors.onResponse?.(event);
      if (allowed === "*") headers.set("access-control-allow-origin", "*");
    },
  };
}
