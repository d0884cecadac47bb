import type { Outcome, ResultFragment, RunRowFragment } from "../generated/graphql.ts";
import type { Part } from "./bar.tsx";

type Look = [label: string, tone: string];

export function Badge({ label, tone }: { label: string; tone: string }) {
  return <span className={`badge ${tone}`}>{label}</span>;
}

export function outcomesOf({ summary }: RunRowFragment): Part[] {
  return [
    ["accepted", summary.accepted, "good"],
    ["rejected", summary.rejected, "bad"],
    ["with an error", summary.errors, "warn"],
    ["not attempted", summary.notAttempted, "plain"],
  ];
}

/** DONE only says that every problem has an outcome, so the summary picks the colour. */
function statusOf({ status, isFinished, summary, progress }: RunRowFragment): Look {
  if (status === "PENDING") return ["Queued", "plain"];
  if (status === "RUNNING") return ["Running", "live"];
  if (status === "FAILED") return ["Failed", "bad"];
  if (status === "CANCELLED") return ["Cancelled", "plain"];
  if (!isFinished) return ["Active", "live"];
  if (summary.errors === progress.totalProblems) return ["Only errors", "warn"];
  if (summary.accepted === 0) return ["None accepted", "bad"];
  return summary.accepted === progress.totalProblems ? ["All accepted", "good"] : ["Finished", "plain"];
}

export function StatusBadge({ run }: { run: RunRowFragment }) {
  const [label, tone] = statusOf(run);
  return <Badge label={label} tone={tone} />;
}

const OUTCOMES: Record<Outcome, Look> = {
  ACCEPTED: ["Accepted", "good"],
  REJECTED: ["Rejected", "bad"],
  ERROR: ["Error", "warn"],
  NOT_ATTEMPTED: ["Not attempted", "plain"],
};

export function OutcomeBadge({ result }: { result: Pick<ResultFragment, "accepted" | "outcome"> }) {
  if (result.accepted === null) return <Badge label="Unknown" tone="unknown" />;
  const [label, tone] = result.outcome ? OUTCOMES[result.outcome] : ["Not accepted", "bad"];
  return <Badge label={label} tone={tone} />;
}
