import { type Outcome, resultsById } from "./acceptance.ts";

export type Change = "FIXED" | "BROKEN" | "UNCHANGED" | "UNKNOWN";

export interface ResultChange<Row> {
  problemId: string;
  change: Change;
  before: Row;
  after: Row;
}

function changeOf(before: boolean | null, after: boolean | null): Change {
  if (before === null || after === null) return "UNKNOWN";
  if (before === after) return "UNCHANGED";
  return after ? "FIXED" : "BROKEN";
}

/** The problems that have a result in both Runs, in the order of `after`. */
export function compare<Row extends Outcome>(
  before: readonly Row[],
  after: readonly Row[],
): ResultChange<Row>[] {
  const earlier = resultsById(before);
  return [...resultsById(after)].flatMap(([problemId, row]) => {
    const was = earlier.get(problemId);
    return was ? { problemId, change: changeOf(was.accepted, row.accepted), before: was, after: row } : [];
  });
}
