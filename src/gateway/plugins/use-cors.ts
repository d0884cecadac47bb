import { useCORS } from "@whatwg-node/server";
import type { Plugin } from "graphql-yoga";
import { CROSS_ORIGIN_REFUSAL, type OriginPolicy } from "../origins.ts";

/**
 * Yoga's CORS, for allowed origins only. CORS only stops a page from reading an answer, which is enough while the
 * page must send the key itself. With cookies the request would still run as the user, so it is refused.
 */
export function useCors(origins: OriginPolicy): Plugin {
  const cors = useCORS(({ headers }) => {
    const origin = headers.get("origin");
    if (origin === null || !origins.allows(origin)) return false;
    return {
      origin,
      credentials: origins.usesCookies,
      methods: ["GET", "POST"],
      exposedHeaders: ["X-Request-Id"],
      // Clients add headers of their own, and none of them is passed on to the API.
      allowedHeaders: headers.get("access-control-request-headers")?.split(", "),
      maxAge: 7200,
    };
  });
  return {
    onRequest(event) {
      if (!origins.usesCookies || !origins.refuses(event.request)) return cors.onRequest?.(event);
      const errors = [{ message: CROSS_ORIGIN_REFUSAL, extensions: { code: "FORBIDDEN", retryable: false } }];
      event.endResponse(event.fetchAPI.Response.json({ errors }, { status: 403 }));
    },
    onResponse(event) {
      const { headers } = event.response;
      const vary = headers.get("vary");
      headers.set("vary", vary ? `${vary}, Origin` : "Origin");
      if (!event.request.headers.has("origin")) return;
      cors.onResponse?.(event);
      if (origins.allowsAll) headers.set("access-control-allow-origin", "*");
    },
  };
}
