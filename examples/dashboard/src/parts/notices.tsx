import { clock, when, withClockTimes } from "../format.ts";
import type { GatewayError } from "../gateway.ts";
import { useLag } from "../state/lag.ts";
import type { Answer } from "../state/use-answer.ts";

export function Loading({ what }: { what: string }) {
  return (
    <p className="quiet loading" role="status">
      Loading {what}…
    </p>
  );
}

/** The gateway's message, with its times on the reader's clock. */
export function sentenceOf(message: string, retryAt?: string | null): string {
  const sentence = withClockTimes(message);
  return retryAt && sentence === message ? `${sentence} This should lift at ${when(retryAt)}.` : sentence;
}

/** Advice about the `since` argument is for whoever writes the query, so it is left out. */
export const explain = ({ message, extensions }: GatewayError) =>
  sentenceOf(message.replace(/ [^.`]*`since: [^`]*`\./, ""), extensions?.retryAt);

interface FailureProps {
  what: string;
  answer: { errors?: readonly GatewayError[]; isLoading: boolean; retry(): void };
}

export function Failure({ what, answer: { errors, isLoading, retry } }: FailureProps) {
  if (!errors?.[0]) return null;
  return (
    <div className="notice bad" role="alert">
      <p>
        <strong>{what} could not be read.</strong> {explain(errors[0])}
      </p>
      <button type="button" onClick={retry}>
        {isLoading ? "Trying…" : "Try again"}
      </button>
    </div>
  );
}

/** For an answer that active Runs are moving past. Reading it again at each of their results would spend the day's calls. */
export function Snapshot({ reason, answer }: { reason: string; answer: Answer<object> }) {
  useLag(answer.readAt);
  return (
    <p className="quiet">
      {reason} This is as of {clock(answer.readAt ?? Date.now())}.{" "}
      <button type="button" className="link" onClick={answer.retry}>
        {answer.isLoading ? "Updating…" : "Update"}
      </button>
    </p>
  );
}
