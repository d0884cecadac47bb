import type { Outcome } from "./outcome-counts.ts";

/** The judge's statuses, by the count of the summary that each adds to. Its word for an error is unknown. */
const JUDGE_WORDS = new Map<string, Outcome>([
  ["accepted", "ACCEPTED"],
  ["unparsed", "REJECTED"],
  ["malformed", "REJECTED"],
  ["incomplete_proof", "REJECTED"],
  ["incorrect", "REJECTED"],
  ["not_attempted", "NOT_ATTEMPTED"],
]);
const FLAG_NAME = /^(is|judge)?[-_ ]?accepted$/i;
/** Longer text is a message, and not a status. */
const MAX_WORD_LENGTH = 64;

/** A field of the results' records that speaks as the judge does: with its words, or as a flag named `accepted`. */
export interface JudgeField {
  path: readonly string[];
  /** By row. A row that has no word or flag there has no entry. */
  values: (string | boolean | undefined)[];
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const isWord = (value: unknown): value is string =>
  typeof value === "string" && value.length <= MAX_WORD_LENGTH;

/** What a field's value says, if we know it. A false flag doesn't say which outcome it was. */
export function meaningOf(value: unknown): Outcome | undefined {
  if (value === true) return "ACCEPTED";
  return isWord(value) ? JUDGE_WORDS.get(value.toLowerCase()) : undefined;
}

/** Whether it is one of the judge's words for a result that was not accepted. */
export function isRejectingWord(value: unknown): boolean {
  return (meaningOf(value) ?? "ACCEPTED") !== "ACCEPTED";
}

/** The fields that might be the judge's, at the records' top level and one below. */
export function judgeFieldsIn(records: readonly Record<string, unknown>[]): JudgeField[] {
  const paths = new Map<string, string[]>();
  const visit = (object: Record<string, unknown>, parent?: string) => {
    for (const name in object) {
      const value = object[name];
      if (isObject(value) && parent === undefined) visit(value, name);
      if (typeof value === "boolean" ? !FLAG_NAME.test(name) : !meaningOf(value)) continue;
      const path = parent === undefined ? [name] : [parent, name];
      paths.set(path.join("\0"), path);
    }
  };
  for (const record of records) visit(record);
  return [...paths.values()].map((path) => ({
    path,
    values: records.map((record) => valueAt(record, path)),
  }));
}

function valueAt(record: unknown, path: readonly string[]) {
  const value = path.reduce((object, name) => (isObject(object) ? object[name] : undefined), record);
  return isWord(value) || typeof value === "boolean" ? value : undefined;
}
