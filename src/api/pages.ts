/** Routes that the API's reference doesn't cover. They depend on as few fields as can be: see docs/api.md. */
import { z } from "zod";
import { badInput } from "../base/fault.ts";
import { pathSegment, type Resource } from "./resource.ts";
import { dataDecoder, knownOrUnknown } from "./shapes.ts";

export const MAX_PAGE_SIZE = { history: 100, results: 200, problems: 1_000 } as const;
/** A list of this API has been seen to answer 503 to a limit of 100, and to work at 25. */
export const HISTORY_PAGE_SIZE = 25;
const MAX_CURSOR_LENGTH = 4_096;

export const KNOWN_PROBLEM_SETS = [
  "normal",
  "hard1",
  "hard2",
  "hard3",
  "evaluation_normal",
  "evaluation_hard",
  "evaluation_extra_hard",
  "evaluation_order5",
];

export interface PageRequest {
  limit: number;
  cursor: string | undefined;
}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

const verdictOf = knownOrUnknown(["TRUE", "FALSE", "ERROR"]);

const historyItem = z.object({ runId: z.string() });

const result = z
  .looseObject({
    problemId: z.string(),
    verdict: z.union([z.string(), z.boolean()]).nullish(),
    elapsedMs: z.number().nullish(),
    errorSnippet: z.string().nullish(),
  })
  .transform((record) => ({
    problemId: record.problemId,
    verdict: record.verdict == null ? null : verdictOf(String(record.verdict)),
    elapsedMs: record.elapsedMs,
    errorSnippet: record.errorSnippet,
    record,
  }));

const problem = z.looseObject({ id: z.string() }).transform((record) => ({ problemId: record.id, record }));

export type HistoryItem = z.output<typeof historyItem>;
export type Result = z.output<typeof result>;
export type Problem = z.output<typeof problem>;

// A page without `nextCursor` fails: taking it for the last one could silently hide the rest.
function pageDecoder<Item>(item: z.ZodType<Item>, maxItems: number): (body: Buffer) => Page<Item> {
  return dataDecoder(
    z.object({ items: z.array(item).max(maxItems), nextCursor: z.string().min(1).nullable() }),
  );
}

const decodeHistory = pageDecoder(historyItem, MAX_PAGE_SIZE.history);
const decodeResults = pageDecoder(result, MAX_PAGE_SIZE.results);
const decodeProblems = pageDecoder(problem, MAX_PAGE_SIZE.problems);

function queryString({ limit, cursor }: PageRequest): string {
  if (cursor === undefined) return `?limit=${limit}`;
  if (cursor.length > MAX_CURSOR_LENGTH || !cursor.isWellFormed()) {
    throw badInput("`after` is not a cursor. Pass the `endCursor` of the page before.");
  }
  return `?limit=${limit}&cursor=${encodeURIComponent(cursor)}`;
}

export function historyResource({ limit, cursor }: PageRequest): Resource<Page<HistoryItem>> {
  const query = queryString({ limit: Math.min(limit, HISTORY_PAGE_SIZE), cursor });
  return { route: "history", path: `/runs${query}`, decode: decodeHistory };
}

export function resultsResource(runId: string, page: PageRequest): Resource<Page<Result>> {
  const path = `/runs/${pathSegment(runId, "Run id")}/results${queryString(page)}`;
  return { route: "results", path, runId, decode: decodeResults };
}

export function problemsResource(setId: string, page: PageRequest): Resource<Page<Problem>> {
  const known = KNOWN_PROBLEM_SETS.find((id) => id === setId.toLowerCase());
  const path = `/problem-sets/${pathSegment(known ?? setId, "problem set id")}${queryString(page)}`;
  return { route: "problems", path, decode: decodeProblems };
}
