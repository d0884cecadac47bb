import { useEffect, useState } from "react";
import { amount, count } from "../format.ts";
import { LivePreflightDocument } from "../generated/graphql.ts";
import { Failure, Loading, sentenceOf } from "../parts/notices.tsx";
import { useAnswer } from "../state/use-answer.ts";

const TYPING_PAUSE_MS = 400;

/** Whether `wanted` of the `offered` problems fit. It follows the usage, so it changes when the credits do. */
export function useFit(wanted: number, offered: number | undefined, solverBytes: number | undefined) {
  const isValid = Number.isInteger(wanted) && wanted >= 1 && wanted <= (offered ?? Infinity);
  // A count that can't be run still has an answer to "how many would fit?".
  const problemCount = isValid ? wanted : 1;

  // Asking may cost an API call, so it waits for a pause in typing.
  const [asked, setAsked] = useState(problemCount);
  useEffect(() => {
    const timer = setTimeout(setAsked, TYPING_PAUSE_MS, problemCount);
    return () => clearTimeout(timer);
  }, [problemCount]);

  const isDue = asked === problemCount && offered !== undefined;
  const answer = useAnswer(LivePreflightDocument, isDue ? { problemCount, solverBytes } : null);
  // Without a gateway there is no answer, and a creation could only end in doubt.
  const preflight = answer.staleSince ? undefined : answer.data?.usageUpdated.preflight;
  return { wanted, offered, isValid, answer, preflight, fits: isValid && preflight?.fits === true };
}

function roomFor(most: number, offered: number): string {
  if (most === 0) return "No Run would fit now.";
  return most < offered ? `Up to ${count(most, "problem")} would fit now.` : "The whole list would fit now.";
}

export function Fit({ fit, onCount }: { fit: ReturnType<typeof useFit>; onCount(count: number): void }) {
  const { wanted, offered = 0, isValid, answer, preflight } = fit;
  if (answer.errors) return <Failure what="What would fit" answer={answer} />;
  if (!preflight) return <Loading what="what would fit" />;

  const most = Math.min(offered, preflight.maxProblems ?? Infinity);
  const room = roomFor(most, offered);
  if (fit.fits) {
    return (
      <p className="notice plain" role="status">
        <span>
          This Run of {count(wanted, "problem")} will hold{" "}
          <strong>{count(preflight.creditsRequired, "credit")}</strong>. {room}
        </span>
      </p>
    );
  }

  const reasons = isValid
    ? preflight.obstacles.map(({ message, retryAt }) => sentenceOf(message, retryAt))
    : [
        wanted > offered
          ? `You asked for ${count(wanted, "problem")}, and this list has ${amount(offered)}.`
          : "A Run needs a whole number of problems, and at least one.",
      ];
  return (
    <div className="notice warn" role="status">
      <div>
        {reasons.map((reason) => (
          <p key={reason}>{reason}</p>
        ))}
        <strong>{room}</strong>
      </div>
      {most > 0 && (
        <button type="button" onClick={() => onCount(most)}>
          Take {amount(most)}
        </button>
      )}
    </div>
  );
}
