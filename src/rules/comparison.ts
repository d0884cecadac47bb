import type { Judgement } from "./acceptance.ts";
import { type Attempt, hasRow } from "./attempts.ts";

export type Change = "FIXED" | "BROKEN" | "ERRORED" | "RECOVERED" | "UNCHANGED" | "UNKNOWN";

export interface ResultChange<Row> {
  problemId: string;
  change: Change;
  before: Row;
  after: Row;
}

/** An error may be the solver's crash or the platform's outage, so it is neither broken nor fixed. */
function changeOf(before: Judgement, after: Judgement): Change {
  if (before.accepted === null || after.accepted === null) return "UNKNOWN";
  if (before.accepted === after.accepted) return "UNCHANGED";
  if (after.accepted) return before.outcome === "ERROR" ? "RECOVERED" : "FIXED";
  return after.outcome === "ERROR" ? "ERRORED" : "BROKEN";
}

function byProblem<Row extends Attempt>(rows: Iterable<Row>): Map<string, Row> {
  const results = [...rows].filter((row) => row.judgement.isResult && hasRow(row));
  return new Map(results.map((row) => [row.problemId, row]));
}

/** The problems that have a result on both sides, in the order of `after`. */
export function compare<Row extends Attempt>(
  before: Iterable<Row>,
  after: Iterable<Row>,
): ResultChange<Row>[] {
  const earlier = byProblem(before);
  return [...byProblem(after)].flatMap(([problemId, row]) => {
    const was = earlier.get(problemId);
    return was ? { problemId, change: changeOf(was.judgement, row.judgement), before: was, after: row } : [];
  });
}
