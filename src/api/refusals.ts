import { z } from "zod";
import { Fault, type FaultCode, isFault } from "../base/fault.ts";
import type { ApiRoute } from "../base/metrics.ts";
import type { Answer } from "./answer.ts";
import { rateLimitOf } from "./rate-limit.ts";

const MAX_QUOTED_LENGTH = 300;
/** Anything shorter is a typo, and blanking it out would only garble the API's words. */
const MIN_SECRET_LENGTH = 4;

const textIfAny = z.string().optional().catch(undefined);
const errorEnvelope = z.object({
  ok: z.literal(false),
  error: z.object({ code: textIfAny, message: textIfAny }),
});

type Meaning = [code: FaultCode, advice: string];

const BAD_INPUT: Meaning = ["BAD_USER_INPUT", "The API refused the input. Correct it and try again."];
const MEANINGS: Record<number, Meaning> = {
  400: BAD_INPUT,
  401: ["UNAUTHENTICATED", "The API did not accept this key. Check it, or make a new one."],
  403: ["FORBIDDEN", "The API does not let this key do that. Check its scopes and your enrolment."],
  404: ["NOT_FOUND", "The API has no such thing for this key. Check the id."],
  413: [
    "UPSTREAM_REJECTED",
    "The request is too large for the API. Send a smaller solver or fewer problems.",
  ],
  422: BAD_INPUT,
  429: ["RATE_LIMITED", "The API is limiting this key. Wait before you try again."],
};

/** These mean the same whether the API or something in front of it sends them. */
const PLAIN_STATUSES = [413, 429];
const UNEXPLAINED_401: Meaning = [
  "UNAUTHENTICATED",
  "The answer had status 401, but was not in the API's format, so it may be from a proxy or firewall. " +
    "If the key is right, tell whoever runs this gateway to check SAIR_API_URL and HTTPS_PROXY.",
];

function meaningOf(status: number, isEnveloped: boolean, route: ApiRoute): Meaning {
  if (status === 404 && isEnveloped && (route === "usage" || route === "history"))
    return ["NOT_FOUND", "The API says that the Stage 2 competition is unavailable."];
  if (status === 401 && !isEnveloped) return UNEXPLAINED_401;
  if (status >= 500)
    return ["UPSTREAM_UNAVAILABLE", `The API failed with status ${status}. Try again shortly.`];
  if (status >= 400 && (isEnveloped || PLAIN_STATUSES.includes(status))) {
    return MEANINGS[status] ?? ["UPSTREAM_REJECTED", `The API refused the request with status ${status}.`];
  }
  return [
    "UPSTREAM_UNAVAILABLE",
    `Something other than the API answered with status ${status}: a proxy or firewall, or a wrong SAIR_API_URL. ` +
      "Try again later, or tell whoever runs this gateway.",
  ];
}

function apiErrorIn({ body }: Answer) {
  try {
    return errorEnvelope.parse(JSON.parse(body.toString())).error;
  } catch {
    return undefined;
  }
}

export function quoting(advice: string, upstreamMessage: string | undefined): string {
  return upstreamMessage ? `${advice} It said: ${upstreamMessage}` : advice;
}

/** Classifies an answer that is not a 2xx. Error codes are open-ended, so the status decides. */
export function refusalIn(answer: Answer, key: string, route: ApiRoute): Fault {
  // An API that echoes the request must not get the key, or its own address, into an error.
  const quote = (text: string | undefined) =>
    (key.length < MIN_SECRET_LENGTH ? text : text?.replaceAll(key, "[key]"))
      ?.slice(0, MAX_QUOTED_LENGTH)
      .replace(/https?:\/\/\S+/g, "[URL]");
  const apiError = apiErrorIn(answer);
  const [code, advice] = meaningOf(answer.status, apiError !== undefined, route);
  const upstreamMessage = quote(apiError?.message);
  return new Fault(code, quoting(advice, upstreamMessage), {
    upstreamMessage,
    isFromApi: apiError !== undefined,
    upstreamStatus: answer.status,
    upstreamCode: quote(apiError?.code),
    retryAt: rateLimitOf(answer).retryAt,
  });
}

export function timedOut(timeoutMs: number): Fault {
  return new Fault("UPSTREAM_TIMEOUT", `The API did not answer within ${timeoutMs} ms. Try again shortly.`);
}

export const OUTCOME_UNKNOWN_ADVICE =
  "The request may have reached the API, but no clear answer came, so the Run may exist and hold credits. " +
  "Look for it in your history (`runs`) before you create it again.";

export function outcomeUnknown({ details: { upstreamStatus, upstreamCode, upstreamMessage } }: Fault): Fault {
  return new Fault("OUTCOME_UNKNOWN", quoting(OUTCOME_UNKNOWN_ADVICE, upstreamMessage), {
    upstreamStatus,
    upstreamCode,
  });
}

/** Whether the API turned the key itself away, as opposed to failing. */
export function refusesKey(error: unknown): boolean {
  return isFault(error, "UNAUTHENTICATED", "FORBIDDEN");
}
