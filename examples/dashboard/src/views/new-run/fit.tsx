import { useEffect, useState } from "react";
import { amount, count } from "../../format.ts";
import { type AllowanceFragment, LivePreflightDocument } from "../../generated/graphql.ts";
import { Failure, sentenceOf } from "../../parts/notices.tsx";
import { useAnswer } from "../../state/use-answer.ts";

const TYPING_PAUSE_MS = 400;

/** Whether `wanted` of the `offered` problems fit. It goes by the live usage, so it costs no API call. */
export function fitOf(usage: AllowanceFragment, wanted: number, offered = Infinity) {
  const most = Math.min(offered, usage.preflight ? (usage.preflight.maxProblems ?? Infinity) : 0);
  const isValid = Number.isInteger(wanted) && wanted >= 1 && wanted <= offered;
  return { usage, wanted, offered, most, isValid, fits: isValid && wanted <= most };
}

interface FitProps {
  fit: ReturnType<typeof fitOf>;
  onCount(count: number): void;
}

export function Fit({ fit: { usage, wanted, offered, most, isValid, fits }, onCount }: FitProps) {
  let limit =
    most < offered ? `Up to ${count(most, "problem")} would fit now.` : "The whole list would fit now.";
  if (most === 0) limit = "No Run would fit now.";

  if (fits) {
    return (
      <p className="notice plain" role="status">
        <span>
          This Run of {count(wanted, "problem")} will hold{" "}
          <strong>{count(wanted * usage.credits.creditsPerProblem, "credit")}</strong>: that is the most it
          can cost, and the rest comes back when it ends. {limit}
        </span>
      </p>
    );
  }
  return (
    <div className="notice warn" role="status">
      <div>
        {isValid ? (
          <Obstacles key={wanted} problemCount={wanted} />
        ) : (
          <p>
            {wanted > offered
              ? `You asked for ${count(wanted, "problem")}, and this list has ${amount(offered)}.`
              : "A Run needs a whole number of problems, and at least one."}
          </p>
        )}
        {offered > 0 && <strong>{limit}</strong>}
      </div>
      {most > 0 && most < Infinity && (
        <button type="button" onClick={() => onCount(most)}>
          Take {amount(most)}
        </button>
      )}
    </div>
  );
}

/** The gateway's reasons why a Run of this size doesn't fit. Asking costs a call, so it waits for a pause in typing. */
function Obstacles({ problemCount }: { problemCount: number }) {
  const [isDue, setIsDue] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setIsDue, TYPING_PAUSE_MS, true);
    return () => clearTimeout(timer);
  }, []);

  const answer = useAnswer(LivePreflightDocument, isDue ? { problemCount } : null);
  const obstacles = answer.data?.usageUpdated.preflight?.obstacles;
  if (answer.errors) return <Failure what="The reason" answer={answer} />;
  if (!obstacles) return <p>This Run would not fit.</p>;
  return obstacles.map(({ message, retryAt }) => <p key={message}>{sentenceOf(message, retryAt)}</p>);
}
