import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { isLoopback } from "../base/loopback.ts";
import type { Config } from "./settings.ts";

type Origins = Config["CORS_ORIGINS"];

function isAllowed(origin: string, allowed: Origins): boolean {
  if (allowed) return allowed === "*" || allowed.includes(origin);
  const url = URL.parse(origin);
  return url?.origin === origin && isLoopback(url.hostname);
}

/** Never allows credentials: the key travels in a header that the page sets itself. */
export function addCorsHeaders(
  headers: OutgoingHttpHeaders,
  request: IncomingMessage,
  allowed: Origins,
): void {
  const { origin } = request.headers;
  headers.vary = "Origin";
  if (origin === undefined || !isAllowed(origin, allowed)) return;
  headers["access-control-allow-origin"] = allowed === "*" ? "*" : origin;
  headers["access-control-expose-headers"] = "X-Request-Id";
  if (request.method !== "OPTIONS") return;
  headers["access-control-allow-methods"] = "GET, POST";
  // Clients add headers of their own, and none of them goes any further than this process.
  headers["access-control-allow-headers"] = request.headers["access-control-request-headers"] ?? "";
  headers["access-control-max-age"] = "7200";
}

/** Browsers apply no CORS to a WebSocket, so we apply its rules: our own origin and the allowed ones. */
export function mayOpenWebSocket({ headers: { origin, host } }: IncomingMessage, allowed: Origins): boolean {
  return origin === undefined || isAllowed(origin, allowed) || URL.parse(origin)?.host === host;
}
