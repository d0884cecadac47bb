import { isLoopback } from "../base/loopback.ts";
import type { Config } from "./settings.ts";

export const CROSS_ORIGIN_REFUSAL =
  "This gateway uses sessions, so it refuses requests from another origin. To allow one, list it in CORS_ORIGINS.";

/** Which web pages may use the gateway. */
export interface OriginPolicy {
  /** True with `resolveKey`. The browser then adds the credentials by itself, to any page's request. */
  usesCookies: boolean;
  allowsAll: boolean;
  /** Whether a page at another origin may call the gateway. */
  allows(origin: string): boolean;
  /** Whether a browser sent this for a page that is neither ours nor allowed. */
  refuses(request: Request): boolean;
}

export function originPolicy(listed: Config["CORS_ORIGINS"], usesCookies: boolean): OriginPolicy {
  // With cookies, `*` or "any loopback origin" would let a stranger's page spend the user's credits.
  const allowsAll = listed === "*" && !usesCookies;
  function allows(origin: string): boolean {
    if (Array.isArray(listed)) return listed.includes(origin);
    return allowsAll || (!usesCookies && isLocal(origin));
  }
  function refuses(request: Request): boolean {
    const { headers } = request;
    // A link, an image or a script sends no Origin.
    const origin = headers.get("origin") ?? URL.parse(headers.get("referer") ?? "")?.origin;
    if (origin !== undefined && allows(origin)) return false;
    // The browser's own verdict also holds behind a proxy that rewrites Host. It is sent only to HTTPS and localhost.
    const site = headers.get("sec-fetch-site");
    if (site !== null) return site !== "same-origin" && site !== "none";
    return origin !== undefined && !isOwnOrigin(origin, request);
  }
  return { usesCookies, allowsAll, allows, refuses };
}

function isLocal(origin: string): boolean {
  const url = URL.parse(origin);
  // Browsers resolve every name under localhost to this machine. Other programs may not, so isLoopback doesn't.
  return url?.origin === origin && (isLoopback(url.hostname) || url.hostname.endsWith(".localhost"));
}

function isOwnOrigin(origin: string, { url, headers }: Request): boolean {
  const page = URL.parse(origin);
  // A proxy may end TLS without saying so. So an HTTPS page may call what looks like HTTP, but not the reverse.
  const isHttps = url.startsWith("https:") || /^(https|wss)\b/i.test(headers.get("x-forwarded-proto") ?? "");
  if (!page || (isHttps && page.protocol !== "https:")) return false;
  return page.host === URL.parse(`${page.protocol}//${headers.get("host") ?? new URL(url).host}`)?.host;
}
