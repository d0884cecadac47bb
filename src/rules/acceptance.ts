/**
 * What the judge made of each result. The API's reference doesn't name the field that says so, but a Run's summary
 * is a check on any reading of its rows. Whatever that leaves in doubt is null. docs/questions.md has this in words.
 */
import type { ResultRow } from "../api/lists.ts";
import type { Run } from "../api/run.ts";
import { isRejectingWord, type JudgeField, judgeFieldsIn, meaningOf } from "./judge-fields.ts";
import {
  ACCEPTED,
  ANY,
  NOT_ACCEPTED,
  narrowByCounts,
  OUTCOMES,
  type Outcome,
  only,
  type Possible,
} from "./outcome-counts.ts";

export interface Judgement {
  accepted: boolean | null;
  outcome: Outcome | null;
  judgeStatus: string | null;
  /** False for a row that only holds the place of a problem that the Run has not completed. */
  isResult: boolean;
}

export interface Acceptance {
  /** One for each row. Rows that were judged alike share one object. */
  judgements: Judgement[];
  /** The path of the judge's field. Without one, only counting settled anything. */
  field: readonly string[] | null;
  /** The rows of a finished Run don't agree with its summary, so a later read may bring better ones. */
  contradictsSummary: boolean;
}

type JudgedRun = Pick<Run, "finishedAt" | "summary"> & { progress: { completedProblems: number } };

/** A Run's rows beside its summary. */
interface Evidence {
  run: JudgedRun;
  rows: readonly ResultRow[];
  isActive: boolean;
  /** By row: whether it is surely of a completed problem. */
  isCompleted: boolean[];
}

const hasClaim = ({ verdict }: ResultRow) => verdict === "TRUE" || verdict === "FALSE";
const hasVerdict = ({ verdict }: ResultRow) => verdict !== null;
const hasEnded = (row: ResultRow) => hasVerdict(row) || Boolean(row.errorSnippet);
const count = <Item>(items: readonly Item[], test: (item: Item, index: number) => boolean) =>
  items.filter(test).length;

export function countsOf({ summary }: Pick<Run, "summary">): Record<Outcome, number> {
  const { accepted, rejected, errors, notAttempted } = summary;
  return { ACCEPTED: accepted, REJECTED: rejected, ERROR: errors, NOT_ATTEMPTED: notAttempted };
}

/** `rows` must be all of the Run's. Those of a finished Run must have been read after it finished. */
export function acceptanceOf(run: JudgedRun, rows: readonly ResultRow[]): Acceptance {
  const fields = judgeFieldsIn(rows.map((row) => row.record));
  const isActive = run.finishedAt === null;
  const isCompleted = isActive ? rows.map(hasVerdict) : completedRowsOf(run, rows, fields);
  const evidence = { run, rows, isActive, isCompleted };
  const hasRepeat = new Set(rows.map((row) => row.problemId)).size < rows.length;
  const { possible, field, words } = hasRepeat ? NO_READING : bestReading(evidence, fields);

  const shared = new Map<string, Judgement>();
  const judgements = rows.map((_, index) => {
    const left = possible?.[index] ?? ANY;
    const isResult = isCompleted[index] || (!isActive && left !== 0);
    const judgement = judgementOf(isResult ? left : 0, isCompleted[index], words[index]);
    const kind = `${judgement.accepted} ${judgement.outcome} ${isResult} ${judgement.judgeStatus}`;
    return shared.get(kind) ?? (shared.set(kind, judgement) && judgement);
  });
  const acceptable = count(rows, (row, index) => hasVerdict(row) && judgements[index]?.accepted !== false);
  const isShort = rows.length < run.progress.completedProblems || acceptable < run.summary.accepted;
  return { judgements, field, contradictsSummary: !isActive && (!possible || isShort) };
}

function judgementOf(left: Possible, isCompleted: boolean | undefined, word: string | undefined): Judgement {
  if (left === 0) return { accepted: null, outcome: null, judgeStatus: null, isResult: false };
  const outcome = (isCompleted && OUTCOMES.find((one) => only(one) === left)) || null;
  const accepted = left & ACCEPTED ? outcome === "ACCEPTED" || null : false;
  return { accepted, outcome, judgeStatus: word ?? null, isResult: true };
}

/** A Run that stopped early may also have a row for each problem that it never reached. */
function completedRowsOf(run: JudgedRun, rows: readonly ResultRow[], fields: JudgeField[]): boolean[] {
  const wasJudged = (row: ResultRow, index: number) =>
    hasEnded(row) || fields.some(({ values }) => isRejectingWord(values[index]));
  const tests = [() => true, wasJudged, hasVerdict];
  return rows.map(tests.find((test) => count(rows, test) <= run.progress.completedProblems) ?? hasClaim);
}

interface Reading {
  /** By row. Undefined if the rows and the summary can't both be right. */
  possible: Possible[] | undefined;
  field: readonly string[] | null;
  words: (string | undefined)[];
}

const NO_READING: Reading = { possible: undefined, field: null, words: [] };

function bestReading(evidence: Evidence, fields: JudgeField[]): Reading {
  const readings = fields.flatMap((field) => {
    const possible = readWith(evidence, field);
    return possible ? { ...field, possible, isProven: isProven(evidence, field) } : [];
  });
  const proven = readings.filter((reading) => reading.isProven);
  if (!proven[0]) {
    // Counting must not overrule a field that rejects rows, and would accept some of them.
    const isOverruled = ({ path, values }: JudgeField) =>
      values.some(isRejectingWord) || (values.includes(false) && !readings.some((one) => one.path === path));
    return fields.some(isOverruled) ? NO_READING : { ...NO_READING, possible: readWith(evidence) };
  }
  // Any field that agrees with the summary may be the judge's, so a row is settled only where they all agree.
  const possible = evidence.rows.map((_, row) =>
    readings.reduce((any, one) => any | (one.possible[row] ?? 0), 0),
  );
  const inWords = proven.filter(({ values }) => values.some((value) => typeof value === "string"));
  const words = evidence.rows.map((_, row) => {
    const word = inWords[0]?.values[row];
    const isAgreed = inWords.every(({ values }) => values[row] === word);
    const isSettled = possible[row] === ACCEPTED || !((possible[row] ?? 0) & ACCEPTED);
    return typeof word === "string" && isAgreed && isSettled ? word : undefined;
  });
  return { possible, field: (inWords[0] ?? proven[0]).path, words };
}

/** Whether a field that agrees with the summary has shown that it is the judge's. */
function isProven({ run, rows, isActive }: Evidence, { values }: JudgeField): boolean {
  const { summary, progress } = run;
  const shortfall = summary.accepted - count(values, (value) => meaningOf(value) === "ACCEPTED");
  // The accepted results that it lacks may be among those that have no row yet, or only a placeholder.
  const unseen = Math.max(progress.completedProblems - count(rows, hasVerdict), 0);
  // An active Run's rows and summary are from different moments, so their counts may differ either way.
  if (values.some(isRejectingWord)) return isActive || shortfall <= unseen;
  // With rows still to come, a field that says "accepted" of every submission could agree by chance.
  const seen = count(rows, (row, index) => hasEnded(row) || values[index] !== undefined);
  return shortfall === 0 && seen >= progress.completedProblems;
}

/** Each row's possible outcomes if `field` is the judge's or, without one, by counting alone. */
function readWith(
  { run, rows, isActive, isCompleted }: Evidence,
  field?: JudgeField,
): Possible[] | undefined {
  function read(isStrict: boolean) {
    const candidates = rows.map((row, index) => ({
      possible:
        possibleFor(row, field?.values[index], isStrict) &
        (isActive && !hasVerdict(row) ? NOT_ACCEPTED : ANY),
      isCompleted: isCompleted[index] === true,
    }));
    return narrowByCounts(candidates, countsOf(run), isActive);
  }
  // If the summary sorts the failures otherwise than we expect, which rows were accepted still holds.
  const possible = read(true) ?? read(false);
  // A word that we don't know is never taken for an acceptance.
  const isUnsaid = (index: number) => field && meaningOf(field.values[index]) !== "ACCEPTED";
  return possible?.map((left, index) => (left === ACCEPTED && isUnsaid(index) ? ANY : left));
}

/** What one row could be, taken by itself. Unless `isStrict`, that is only accepted or not. */
function possibleFor(row: ResultRow, value: string | boolean | undefined, isStrict: boolean): Possible {
  const said = meaningOf(value);
  if (said === "ACCEPTED") return row.verdict === "ERROR" ? 0 : ACCEPTED;
  if (said) return isStrict ? only(said) : NOT_ACCEPTED;
  // A row with no verdict and no error may be a placeholder, which could stand for anything.
  const hasFailed =
    row.verdict === null ? isStrict && hasEnded(row) : row.verdict === "ERROR" || value === false;
  const possible = hasFailed ? NOT_ACCEPTED : ANY;
  return isStrict && hasClaim(row) ? possible & ~only("NOT_ATTEMPTED") : possible;
}
