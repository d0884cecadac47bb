/** A Run's results as one attempt for each problem, and the one rule for which of a problem's attempts counts. */
import { isFinal, isFinished, type Run } from "../api/run.ts";
import type { Judgement } from "./acceptance.ts";

export interface Attempt {
  problemId: string;
  judgement: Judgement;
}

/** What one Run did with its problems. */
export interface RunAttempts<Row extends Attempt = Attempt> {
  run: Run;
  problemIds: readonly string[];
  /** In the order of the Run's problems. */
  attempts: readonly Row[];
  /** The problems that have no result, although the Run's count says that any of them may have been run. */
  missing: readonly string[];
  /** The problems that an active Run has no result for yet. */
  pending: readonly string[];
}

const NONE: readonly never[] = [];
const known = { judgeStatus: null, isResult: true };
const ALL_ACCEPTED: Judgement = { accepted: true, outcome: "ACCEPTED", ...known };
const ALL_ERRORS: Judgement = { accepted: false, outcome: "ERROR", ...known };
const UNKNOWN: Judgement = { accepted: null, outcome: null, ...known };

export function attemptsOf<Row extends Attempt>(
  run: Run,
  problemIds: readonly string[],
  rows: readonly Row[],
): RunAttempts<Row> {
  const isPlain = (row: Row, index: number) => row.judgement.isResult && row.problemId === problemIds[index];
  if (rows.length === problemIds.length && rows.every(isPlain))
    return { run, problemIds, attempts: rows, missing: NONE, pending: NONE };
  const results = new Map(rows.filter((row) => row.judgement.isResult).map((row) => [row.problemId, row]));
  const attempts = problemIds.flatMap((id) => results.get(id) ?? []);
  const rest = problemIds.filter((id) => !results.has(id));
  const missing = attempts.length < run.progress.completedProblems ? rest : NONE;
  return { run, problemIds, attempts, missing, pending: isFinished(run) ? NONE : rest };
}

/** For a Run whose summary says what became of every problem, so that its results need not be read. */
export function attemptsInSummary(run: Run, problemIds: readonly string[]): RunAttempts | undefined {
  const { totalProblems } = run.progress;
  const { accepted, errors } = run.summary;
  if (!isFinal(run) || (accepted !== totalProblems && errors !== totalProblems)) return undefined;
  const judgement = accepted === totalProblems ? ALL_ACCEPTED : ALL_ERRORS;
  const attempts = problemIds.map((problemId) => ({ problemId, judgement }));
  return { run, problemIds, attempts, missing: NONE, pending: NONE };
}

/** An error may be the platform's outage, so it never takes the place of what the judge has said. */
const isJudged = ({ judgement: { outcome } }: Attempt) => outcome === "ACCEPTED" || outcome === "REJECTED";

const counted = new WeakMap<readonly RunAttempts[], Map<string, Attempt>>();

/** For each problem: the newest result that the judge accepted or rejected and, with neither, the newest. */
export function countingAttempts(newestFirst: readonly RunAttempts[]): ReadonlyMap<string, Attempt> {
  const known = counted.get(newestFirst);
  if (known) return known;
  const counting = new Map<string, Attempt>();
  counted.set(newestFirst, counting);
  for (const { run, attempts, missing } of newestFirst) {
    for (const attempt of attempts) {
      const newer = counting.get(attempt.problemId);
      if (!newer || (!isJudged(newer) && isJudged(attempt))) counting.set(attempt.problemId, attempt);
    }
    for (const problemId of isFinished(run) ? missing : NONE)
      if (!counting.has(problemId)) counting.set(problemId, { problemId, judgement: UNKNOWN });
  }
  return counting;
}

/** False for the stand-in of a result that the API left out. */
export const hasRow = ({ judgement }: Attempt) => judgement !== UNKNOWN;
