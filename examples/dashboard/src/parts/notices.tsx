import { when, withClockTimes } from "../format.ts";
import type { GatewayError } from "../gateway.ts";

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

export const explain = ({ message, extensions }: GatewayError) => sentenceOf(message, extensions?.retryAt);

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
