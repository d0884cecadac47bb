import type { Answer } from "./answer.ts";

/** A header that points further ahead than this is in some other unit, and is ignored. */
const FURTHEST_MS = 35 * 24 * 3_600_000;
/** How far two readings of one moment can differ, with headers in whole seconds. */
export const CLOCK_SLACK_MS = 2_000;

/** What one answer says about the key's call budget. Times are epoch milliseconds on our own clock. */
export interface RateLimit {
  window?: {
    limit: number | undefined;
    remaining: number;
    resetAt: number;
    /** The reset as the API wrote it, which tells one window from the next. */
    apiResetAt: number;
  };
  /** When the API wants to hear from this key again, if it asked for a pause. */
  retryAt?: number;
}

type Header = string | string[] | undefined;

function numberIn(header: Header): number {
  return typeof header === "string" && /^\d+(\.\d+)?$/.test(header.trim()) ? Number(header) : Number.NaN;
}

/** "Unlimited" is sometimes written as a number that GraphQL's Int can't hold. */
function countIn(header: Header): number {
  return Math.min(Math.floor(numberIn(header)), 2 ** 31 - 1);
}

/** Date.parse alone would read a year into almost any number. */
function dateIn(header: Header): number {
  return typeof header === "string" && header.endsWith("GMT") ? Date.parse(header) : Number.NaN;
}

/** How far the API's clock is ahead of ours. Its `Date` is rounded down to a second, so a small lag counts as 0. */
export function clockLeadOf(date: Header, receivedAt: number): number {
  const lead = dateIn(date) - receivedAt;
  return lead > 0 || lead < -CLOCK_SLACK_MS ? lead : 0;
}

export function rateLimitOf({ status, headers, receivedAt: now, clockLead: lead }: Answer): RateLimit {
  const isAhead = (time: number) => time > now && time < now + FURTHEST_MS;
  const limit = countIn(headers["x-ratelimit-limit"]) || undefined;
  const remaining = countIn(headers["x-ratelimit-remaining"]);
  const apiResetAt = numberIn(headers["x-ratelimit-reset"]) * 1000;
  const resetAt = apiResetAt - lead;
  const isWindow = remaining >= 0 && isAhead(resetAt + CLOCK_SLACK_MS);
  const window = isWindow ? { limit, remaining, resetAt, apiResetAt } : undefined;
  const pause = headers["retry-after"];
  const pauseEndsAt = now + numberIn(pause) * 1000 || dateIn(pause) - lead;
  if (status >= 400 && isAhead(pauseEndsAt)) return { window, retryAt: pauseEndsAt };
  return { window, retryAt: status === 429 && remaining === 0 ? window?.resetAt : undefined };
}
