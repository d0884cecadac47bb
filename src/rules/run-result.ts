import type { ResultRow } from "../api/lists.ts";
import type { Run } from "../api/run.ts";
import { acceptanceOf } from "./acceptance.ts";
import type { Attempt } from "./attempts.ts";

/** One row of a Run's results without its text, which is small enough to hold for a whole account. */
export interface RunResult extends Attempt {
  run: Run;
  /** Its place among the API's rows. */
  index: number;
  verdict: ResultRow["verdict"];
  elapsedMs: number | null;
}

export function judgeResults(run: Run, rows: readonly ResultRow[]) {
  const { judgements, contradictsSummary } = acceptanceOf(run, rows);
  const results = judgements.map((judgement, index): RunResult => {
    const { problemId, verdict, elapsedMs } = rows[index] as ResultRow;
    return { run, index, problemId, verdict, elapsedMs, judgement };
  });
  return { results, contradictsSummary };
}
