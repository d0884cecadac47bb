import type { ResultFragment, RunRowFragment } from "../generated/graphql.ts";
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

/** The verdict is only the solver's claim: it never picks the colour of success. */
function acceptanceOf({ accepted, verdict }: ResultFragment): Look {
  if (accepted === null) return ["Unknown", "unknown"];
  if (accepted) return ["Accepted", "good"];
  if (verdict === "ERROR") return ["Error", "warn"];
  return verdict === null ? ["No answer", "warn"] : ["Rejected", "bad"];
}

export function OutcomeBadge({ result }: { result: ResultFragment }) {
  const [label, tone] = acceptanceOf(result);
  return <Badge label={label} tone={tone} />;
}
