const REJECTING_WORDS = new Set(["unparsed", "malformed", "incomplete_proof", "incorrect", "not_attempted"]);
const FLAG_NAME = /^(is|judge)?[-_ ]?accepted$/i;

/** A field that speaks as the judge does. The lists hold row numbers, so a key that only one row has costs little. */
export interface JudgeField {
  path: readonly string[];
  isText: boolean;
  accepts: number[];
  /** The rows that it rejects outright: not by another word, or by being absent. */
  rejects: number[];
}

function opinionIn(name: string, value: unknown): "accepts" | "rejects" | undefined {
  if (typeof value === "boolean" && FLAG_NAME.test(name)) return value ? "accepts" : "rejects";
  if (typeof value !== "string") return undefined;
  const word = value.toLowerCase();
  if (word === "accepted") return "accepts";
  return REJECTING_WORDS.has(word) ? "rejects" : undefined;
}

/** The fields that might hold the judge's acceptance, at the records' top level and one below. */
export function judgeFieldsIn(records: readonly Record<string, unknown>[]): JudgeField[] {
  const fields = new Map<string, JudgeField>();
  const visit = (row: number, object: object, parent: string[]) => {
    for (const [name, value] of Object.entries(object)) {
      const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
      if (isObject && parent.length === 0) visit(row, value, [name]);
      const opinion = opinionIn(name, value);
      if (!opinion) continue;
      const path = [...parent, name];
      const id = JSON.stringify(path);
      const field = fields.get(id) ?? { path, isText: typeof value === "string", accepts: [], rejects: [] };
      fields.set(id, field);
      field[opinion].push(row);
    }
  };
  for (const [row, record] of records.entries()) visit(row, record, []);
  return [...fields.values()];
}
