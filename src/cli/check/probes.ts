import { HISTORY_PAGE_SIZE, historyResource, problemsResource, resultsResource } from "../../api/lists.ts";
import { mayBeShort } from "../../api/pages.ts";
import { isFinished, type Run, runResource } from "../../api/run.ts";
import { usageResource } from "../../api/usage.ts";
import { isShort } from "../../loaders/results-loader.ts";
import { type Acceptance, acceptanceOf } from "../../rules/acceptance.ts";
import type { Calls } from "./calls.ts";
import { decoded, type Finding, failed, skipped } from "./findings.ts";
import type { Route } from "./routes.ts";

const PROBLEM_SET = "hard2";
const EQUATIONS = ["lhsName", "lhsText", "rhsName", "rhsText"] as const;
const PARTLY_READ = "Agrees as far as there were calls to read it.";

export interface Survey {
  findings: Record<Route, Finding>;
  /** Absent unless a Run and all its results were read. */
  acceptance?: Acceptance;
}

/** Reads every route. One that fails stops only those that need an id from it. */
export async function survey(calls: Calls): Promise<Survey> {
  const attempt = (route: Route, probe: Promise<Finding>) => probe.catch((error) => failed(route, error));
  const trail: Trail = { runIds: [] };
  const ofRuns = (async () => {
    const history = await attempt("history", probeHistory(calls, trail));
    if (trail.runIds.length === 0) {
      const noRun = skipped(history.fault ? "Needs a Run from the history." : "You have no Runs yet.");
      return { history, run: noRun, results: noRun };
    }
    const run = await attempt("run", probeRun(calls, trail));
    return { history, run, results: await attempt("results", probeResults(calls, trail)) };
  })();
  const [usage, runFindings, problems] = await Promise.all([
    attempt("usage", probeUsage(calls)),
    ofRuns,
    attempt("problems", probeProblems(calls, ofRuns)),
  ]);
  return { findings: { usage, ...runFindings, problems }, acceptance: trail.acceptance };
}

/** What one route leaves for the next. */
interface Trail {
  runIds: string[];
  run?: Run;
  acceptance?: Acceptance;
}

const unknownWord = (field: string) => `A word that we don't know makes ${field} UNKNOWN.`;

/** The fields that the API sent and the decoder had to drop. */
function dropped<Row extends { record: Record<string, unknown> }>(
  type: string,
  rows: Row[],
  fields: (keyof Row & string)[],
) {
  return fields.flatMap((field) => {
    const row = rows.find((row) => row[field] === null && row.record[field] != null);
    return row ? `${field} is of type ${typeof row.record[field]}.\nBreaks ${type}.${field}.` : [];
  });
}

async function probeUsage(calls: Calls): Promise<Finding> {
  const { blockers } = (await calls.read(usageResource)).availability;
  return decoded([blockers.some(({ code }) => code === "UNKNOWN") && unknownWord("a blocker's code")]);
}

async function probeHistory(calls: Calls, trail: Trail): Promise<Finding> {
  const { items, isEndUnmarked } = await calls.read(historyResource(HISTORY_PAGE_SIZE));
  trail.runIds = items;
  return decoded([
    items.length > HISTORY_PAGE_SIZE && "Ignores limit, so the gateway pages it.",
    isEndUnmarked && "Has no nextCursor, so `runs` fails when its last page is exactly full.",
  ]);
}

/** The history doesn't say which Runs have finished, so this reads on until it meets one with results. */
async function probeRun(calls: Calls, trail: Trail): Promise<Finding> {
  const runs: Run[] = [];
  const isTelling = (run: Run) => isFinished(run) && run.progress.completedProblems > 0;
  for (const runId of trail.runIds) {
    const { run, parts } = await calls.read(runResource(runId));
    runs.push(run);
    trail.run = isTelling(run) ? run : runs[0];
    // These are validated on first use.
    void [parts.solver, parts.problems];
    if (isTelling(run) || runs.length === trail.runIds.length || !calls.takeSpare()) break;
  }
  return decoded([
    runs.some(({ status }) => status === "UNKNOWN") && unknownWord("Run.status"),
    runs.some(({ track }) => track === "UNKNOWN") && unknownWord("Run.track"),
    !runs.some(isTelling) && "Agrees, but none of your newest Runs has finished with results.",
  ]);
}

async function probeResults(calls: Calls, trail: Trail): Promise<Finding> {
  const { run, runIds } = trail;
  const runId = run?.askedId ?? (runIds[0] as string);
  const list = await calls.readList((cursor) => resultsResource(runId, cursor));
  const lacksRows = list.isWhole && run !== undefined && isFinished(run) && isShort(list, run);
  if (lacksRows && list.isEndUnmarked) throw mayBeShort();
  if (list.isWhole && run) trail.acceptance = acceptanceOf(run, list.items);
  return decoded(
    [
      !list.isWhole && PARTLY_READ,
      list.items.length === 0 && "Has no rows to compare with what we assume.",
      lacksRows && "Has fewer rows than the Run completed, so Run.results is short.",
      list.items.some(({ verdict }) => verdict === "UNKNOWN") && unknownWord("RunResult.verdict"),
    ],
    dropped("RunResult", list.items, ["elapsedMs", "errorSnippet"]),
  );
}

/** Its further pages tell us least, so they get only the spares that the Runs leave. */
async function probeProblems(calls: Calls, runsDone: Promise<unknown>): Promise<Finding> {
  const { items, isWhole } = await calls.readList(
    (cursor) => problemsResource(PROBLEM_SET, cursor),
    runsDone,
  );
  if (items.length === 0) return decoded([], [`The set ${PROBLEM_SET} is empty.\nBreaks problems.`]);
  const absent = EQUATIONS.filter((field) => items.every(({ record }) => record[field] == null));
  return decoded(
    [
      !isWhole && PARTLY_READ,
      absent.length > 0 && `Its rows lack ${absent.join(", ")}, which are null on Problem.`,
    ],
    dropped("Problem", items, [...EQUATIONS, "isCustom"]),
  );
}
