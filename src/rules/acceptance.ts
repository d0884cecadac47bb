/**
 * Which results the judge accepted. The API's reference doesn't name the field that says so, but a Run's
 * `summary.accepted` is a check on any reading of its rows. Whatever that leaves in doubt is null.
 */
import { type JudgeField, judgeFieldsIn } from "./judge-fields.ts";

export interface JudgedRun {
  finishedAt: string | null;
  progress: { completedProblems: number };
  summary: { accepted: number };
}

export interface ResultRow {
  problemId: string;
  verdict: "TRUE" | "FALSE" | "ERROR" | "UNKNOWN" | null;
  record: Record<string, unknown>;
}

export interface Outcome {
  problemId: string;
  accepted: boolean | null;
  hasClaim: boolean;
  /** False for a row that only keeps the place of a problem that the Run has not completed. */
  isResult: boolean;
}

export interface Acceptance {
  /** Parallel to the rows. */
  outcomes: Outcome[];
  /** Whether every result is settled, and the path of the judge's field. Without a field, counting settled them. */
  basis: { isEstablished: boolean; field: readonly string[] | null };
}

type Reading = (boolean | null)[];

/** The results beside their summary, which may have been read at another moment. */
interface Tally {
  results: readonly ResultRow[];
  isActive: boolean;
  accepted: number;
  completed: number;
  /** How many results the summary may not have counted yet. */
  uncounted: number;
  /** How many of those that it counts may be missing here. */
  unseen: number;
}

const hasClaim = ({ verdict }: ResultRow) => verdict === "TRUE" || verdict === "FALSE";
const hasVerdict = ({ verdict }: ResultRow) => verdict !== null;

/** `rows` must be all of the Run's. Those of a finished Run must have been read after it finished. */
export function acceptanceOf(run: JudgedRun, rows: readonly ResultRow[]): Acceptance {
  const tally = tallyOf(run, rows);
  const hasRepeat = new Set(rows.map((row) => row.problemId)).size < rows.length;
  const { reading, field } = hasRepeat ? { reading: [], field: null } : read(tally);
  const settled = new Map(tally.results.map((row, index) => [row, reading[index] ?? null]));
  return {
    outcomes: rows.map((row) => ({
      problemId: row.problemId,
      accepted: settled.get(row) ?? null,
      hasClaim: hasClaim(row),
      isResult: settled.has(row),
    })),
    basis: { isEstablished: ![...settled.values()].includes(null), field },
  };
}

function tallyOf(
  { finishedAt, progress, summary: { accepted } }: JudgedRun,
  rows: readonly ResultRow[],
): Tally {
  const isActive = finishedAt === null;
  const completed = progress.completedProblems;
  const withVerdict = rows.filter(hasVerdict);
  // A Run that stopped early may keep a row for each problem that it never reached.
  const results = isActive || withVerdict.length === completed ? withVerdict : rows;
  // A problem can also end without a verdict. The summary then counts a row that looks unfinished.
  const disguised = Math.min(rows.length - results.length, completed - accepted);
  const uncounted = isActive ? Math.max(results.length + disguised - completed, 0) : 0;
  return {
    results,
    isActive,
    accepted,
    completed,
    uncounted,
    unseen: Math.max(completed - results.length, 0),
  };
}

function byCounting({ results, accepted, completed, uncounted }: Tally): Reading {
  const all = (answer: boolean | null) => results.map(() => answer);
  const has = (verdict: ResultRow["verdict"]) => results.some((row) => row.verdict === verdict);
  if (results.length !== completed) return all(null);
  if (accepted === 0 && uncounted === 0) return all(false);
  if (accepted === completed && !has("ERROR")) return all(true);
  const claims = results.filter(hasClaim).length;
  if (has("UNKNOWN") || claims < accepted) return all(null);
  return results.map((row) => hasClaim(row) && (claims === accepted || null));
}

/** Whether a field that may be the judge's has shown that it is. */
function isProven({ isText, accepts, rejects }: JudgeField, tally: Tally): boolean {
  const { results, isActive, accepted, completed, unseen } = tally;
  const isLevel = isActive ? results.length === completed : unseen === 0;
  // With rows on one side only, a field that says "accepted" of every submission could agree by chance.
  const showsRejection = isText && rejects.length > 0;
  return accepts.length === accepted ? isLevel || showsRejection : isActive && showsRejection;
}

function read(tally: Tally): { reading: Reading; field: readonly string[] | null } {
  const { results, isActive, accepted, uncounted, unseen } = tally;
  const counted = byCounting(tally);
  // Any of these may be the judge's field, so even an unproven one can put a row in doubt.
  const fields = judgeFieldsIn(results.map((row) => row.record)).filter(
    ({ accepts }) => accepts.length >= accepted - unseen && accepts.length <= accepted + uncounted,
  );
  const proven = fields.find((field) => isProven(field, tally));
  if (!proven) return { reading: counted, field: null };

  const votes = results.map(() => 0);
  for (const index of fields.flatMap((field) => field.accepts)) votes[index] = (votes[index] ?? 0) + 1;
  const rejected = new Set(fields.flatMap((field) => field.rejects));
  const isDiscredited = results.some(
    ({ verdict }, index) => votes[index] !== 0 && (counted[index] === false || verdict === "ERROR"),
  );
  // Another word, such as "judging", is a rejection only if nothing can still be under way.
  const isAtRest = !isActive || uncounted + unseen === 0;
  const reading = results.map(({ verdict }, index) => {
    const byFields = votes[index] === fields.length || (votes[index] === 0 ? false : null);
    if (counted[index] !== null) return counted[index] === byFields ? byFields : null;
    const isPlain = byFields || isAtRest || rejected.has(index) || verdict === "ERROR";
    return isPlain && !isDiscredited ? byFields : null;
  });
  return { reading, field: isDiscredited ? null : proven.path };
}

export function resultsById<Row extends Outcome>(rows: readonly Row[]): Map<string, Row> {
  return new Map(rows.filter((row) => row.isResult).map((row) => [row.problemId, row]));
}
