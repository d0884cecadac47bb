import { z } from "zod";
import { runShape } from "../../api/run.ts";
import { usageShape } from "../../api/usage.ts";

/** The decoders of lists take nearly anything, so here these only name the fields that they read. */
function listOf(...fields: string[]) {
  const any = z.unknown().optional();
  const row = z.object(Object.fromEntries(fields.map((field) => [field, any])));
  return z.object({ items: z.array(row), nextCursor: any });
}

const answerWith = (data: z.ZodType) => z.object({ ok: z.literal(true).optional(), data });

/** In the order of the report. `serves` names the GraphQL fields that fail with the route. */
export const ROUTES = {
  usage: {
    title: "Usage",
    path: "/usage",
    shape: answerWith(usageShape),
    serves: "usage, its preflight, and usageUpdated",
  },
  history: {
    title: "History",
    path: "/runs",
    shape: answerWith(listOf("runId")),
    serves: "runs, runsUpdated and solvers",
  },
  run: {
    title: "Run",
    path: "/runs/{id}",
    shape: answerWith(runShape),
    serves: "run, runsByIds, runUpdated, solvers, and every other field that gives a Run",
  },
  results: {
    title: "Results",
    path: "/runs/{id}/results",
    shape: answerWith(listOf("problemId", "verdict", "elapsedMs", "errorSnippet")),
    serves: "Run.results, Run.unsolvedProblemIds, Run.comparedWith and Solver.coverage",
  },
  problems: {
    title: "Problem set",
    path: "/problem-sets/{id}",
    shape: answerWith(listOf("id", "problemId", "lhsName", "lhsText", "rhsName", "rhsText", "isCustom")),
    serves: "problems and Solver.coverage",
  },
};

export type Route = keyof typeof ROUTES;
