import type { Answer } from "./transport.ts";

/** A header that points further ahead than this is in some other unit, and is ignored. */
const FURTHEST_MS = 35 * 24 * 3_600_000;

/** What one answer says about the key's call budget. Times are epoch milliseconds. */
export interface RateLimit {
  window?: { remaining: number; resetAt: number };
  /** When the API wants to hear from this key again, if it asked for a pause. */
  retryAt?: number;
}

function numberIn(header: string | string[] | undefined): number {
  return typeof header === "string" && /^\d+(\.\d+)?$/.test(header.trim()) ? Number(header) : Number.NaN;
}

export function rateLimitOf({ status, headers }: Answer): RateLimit {
  const now = Date.now();
  const isAhead = (time: number) => time > now && time < now + FURTHEST_MS;
  const remaining = numberIn(headers["x-ratelimit-remaining"]);
  const resetAt = numberIn(headers["x-ratelimit-reset"]) * 1000;
  const window = remaining >= 0 && isAhead(resetAt) ? { remaining, resetAt } : undefined;
  const pauseEndsAt = now + numberIn(headers["retry-after"]) * 1000;
  if (status >= 400 && isAhead(pauseEndsAt)) return { window, retryAt: pauseEndsAt };
  return { window, retryAt: status === 429 && remaining === 0 ? window?.resetAt : undefined };
}
