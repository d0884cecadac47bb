/** Routes that the API's reference doesn't cover. They depend on as few fields as can be: see docs/api.md. */
import { z } from "zod";
import { mayBeShort, type Page, pageDecoder, pageQuery } from "./pages.ts";
import { cleanId, pathSegment, type Resource } from "./resource.ts";
import { knownOrUnknown } from "./shapes.ts";

/** A list of this API has been seen to answer 503 to a limit of 100, and to work at 25. */
export const HISTORY_PAGE_SIZE = 25;
export const RESULTS_PAGE_SIZE = 100;
const PROBLEMS_PAGE_SIZE = 1_000;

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

const knownVerdict = knownOrUnknown(["TRUE", "FALSE", "ERROR"]);
const textOrNull = (value: unknown) => (typeof value === "string" ? value : null);

function verdictOf(value: unknown) {
  if (value == null) return null;
  return typeof value === "object" ? "UNKNOWN" : knownVerdict(String(value));
}

const historyItem = z.object({ runId: z.string() }).transform(({ runId }) => runId);

// Only a row's id is required. Any other field of an unexpected type is null, and stays as it came in `record`.
export const resultRow = z.looseObject({ problemId: z.string() }).transform((record) => ({
  problemId: record.problemId,
  verdict: verdictOf(record.verdict),
  elapsedMs: typeof record.elapsedMs === "number" ? record.elapsedMs : null,
  errorSnippet: textOrNull(record.errorSnippet),
  record,
}));

const problemRow = z
  .union(
    [z.looseObject({ id: z.string() }), z.looseObject({ problemId: z.string() })],
    "no `id` or `problemId`",
  )
  .transform((record) => ({
    problemId: (textOrNull(record.id) ?? record.problemId) as string,
    lhsName: textOrNull(record.lhsName),
    lhsText: textOrNull(record.lhsText),
    rhsName: textOrNull(record.rhsName),
    rhsText: textOrNull(record.rhsText),
    isCustom: typeof record.isCustom === "boolean" ? record.isCustom : null,
    record,
  }));

export type ResultRow = z.output<typeof resultRow>;
export type Problem = z.output<typeof problemRow>;
/** The ids of Runs, newest first. The API may send more or fewer than were asked for. */
export type HistoryPage = Page<string>;

const decodeHistory = pageDecoder(historyItem);
const decodeResults = pageDecoder(resultRow);
const decodeProblems = pageDecoder(problemRow);

export function historyResource(wanted: number, cursor?: string): Resource<HistoryPage> {
  const limit = Math.min(wanted, HISTORY_PAGE_SIZE);
  return {
    route: "history",
    path: `/runs${pageQuery(limit, cursor)}`,
    decode(body, sentAt) {
      const page = decodeHistory(body, sentAt);
      // A shorter page is the last, and a longer one comes from an API that doesn't page.
      if (page.isEndUnmarked && page.items.length === limit) throw mayBeShort();
      return page;
    },
  };
}

export function resultsResource(runId: string, cursor?: string): Resource<Page<ResultRow>> {
  const path = `/runs/${pathSegment(runId, "A Run id")}/results${pageQuery(RESULTS_PAGE_SIZE, cursor)}`;
  return { route: "results", path, runId, decode: decodeResults };
}

/** A set that we know of may be typed in any letter case. */
export function problemSetId(typed: string): string {
  const id = cleanId(typed, "A problem set id");
  return KNOWN_PROBLEM_SETS.find((known) => known === id.toLowerCase()) ?? id;
}

export function problemsResource(setId: string, cursor?: string): Resource<Page<Problem>> {
  const path = `/problem-sets/${encodeURIComponent(problemSetId(setId))}${pageQuery(PROBLEMS_PAGE_SIZE, cursor)}`;
  return { route: "problems", path, decode: decodeProblems };
}
