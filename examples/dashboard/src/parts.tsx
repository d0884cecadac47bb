import type { CombinedError } from "urql";
import type { RunStateFragment } from "./generated/graphql.ts";

export const OUTCOMES = {
  accepted: "accepted",
  rejected: "rejected",
  errors: "errors",
  notAttempted: "not attempted",
};
export const OUTCOME_KINDS = Object.keys(OUTCOMES) as (keyof typeof OUTCOMES)[];

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

export function timeUntil(time: string): string {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return minutes > 0 ? "in a moment" : "just now";
  if (Math.abs(minutes) < 90) return relative.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 48 * 60) return relative.format(Math.round(minutes / 60), "hour");
  return relative.format(Math.round(minutes / 1440), "day");
}

/** DONE only says that every problem has an outcome, so the summary picks the colour. */
function badgeOf({ status, summary, progress }: RunStateFragment): [tone: string, label: string] {
  if (status === "RUNNING") return ["live", "Running"];
  if (status === "FAILED") return ["bad", "Failed"];
  if (status !== "DONE") return ["", status.charAt(0) + status.slice(1).toLowerCase()];
  if (summary.accepted === 0)
    return ["bad", summary.errors === progress.totalProblems ? "Only errors" : "None accepted"];
  return summary.accepted === progress.totalProblems ? ["good", "All accepted"] : ["", "Finished"];
}

export function StatusBadge({ run }: { run: RunStateFragment }) {
  const [tone, label] = badgeOf(run);
  return <span className={`badge ${tone}`}>{label}</span>;
}

export function Bar({
  label,
  total,
  parts,
}: {
  label: string;
  total: number;
  parts: Record<string, number>;
}) {
  return (
    <span className="bar" role="img" aria-label={label}>
      {Object.entries(parts).map(([kind, amount]) => (
        <span key={kind} className={kind} style={{ width: `${total > 0 ? (100 * amount) / total : 0}%` }} />
      ))}
    </span>
  );
}

export function Outcomes({ run: { summary, progress } }: { run: RunStateFragment }) {
  const label = OUTCOME_KINDS.map((kind) => `${summary[kind]} ${OUTCOMES[kind]}`).join(", ");
  const parts = Object.fromEntries(OUTCOME_KINDS.map((kind) => [kind, summary[kind]]));
  return <Bar label={label} total={progress.totalProblems} parts={parts} />;
}

export function Loading({ what }: { what: string }) {
  return (
    <p className="quiet" role="status">
      Loading {what}…
    </p>
  );
}

export function Failure({ error, retry }: { error: CombinedError | undefined; retry?: () => void }) {
  if (!error) return null;
  return (
    <p className="failure row" role="alert">
      {error.graphQLErrors[0]?.message ?? "The gateway could not be reached."}
      {retry && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </p>
  );
}
