import { z } from "zod";
import { cleanId } from "../api/resource.ts";
import { mayHaveMatches, searchResults } from "../rules/result-search.ts";
import { builder, costs, describedValues } from "./builder.ts";
import { connectionOf, decodeCursor, encodeCursor, paging } from "./connection.ts";
import { problemIdsIn } from "./problem.ts";
import { OutcomeType, RunResultConnectionType, VerdictType } from "./result.ts";
import { cleanSolverId, SCAN_COST } from "./solver.ts";

const ResultFilterType = builder.inputType("ResultFilter", {
  description: "Conditions on a result. All that are given must hold.",
  fields: (t) => ({
    problemId: t.id({ description: "It is for this problem." }),
    setId: t.id({ description: "It is for a problem of this set." }),
    solverId: t.id({ description: "It is by the solver with this `solverId`." }),
    outcomes: t.field({ type: [OutcomeType], description: "Its `outcome` is one of these." }),
    accepted: t.boolean({ description: "Its `accepted` is this. A result in doubt matches neither value." }),
    verdict: t.field({ type: VerdictType, description: "The solver claimed this." }),
    since: t.field({
      type: "DateTime",
      description: "Its Run was created at or after this. No earlier Run is read.",
    }),
  }),
});

const ResultOrderType = builder.enumType("ResultOrder", {
  description: "An order of results.",
  values: describedValues({
    NEWEST: "The newest Run's first, and within a Run in the order of its problems.",
    SLOWEST: "The largest `elapsedMs` first. Those without one come last.",
  }),
});

const place = z.object({
  runId: z.string(),
  createdAt: z.number(),
  position: z.int(),
  elapsedMs: z.number(),
});
const pages = paging(100, 2_000, 2_000);

builder.queryField("results", (t) =>
  t.field({
    type: RunResultConnectionType,
    nullable: true,
    description:
      "The results of all your Runs. It reads the Runs and results that the archive lacks, so the first time can " +
      "take many calls: see `archive`. A Run that ends between two pages shifts nothing. Null only with an error.",
    args: {
      where: t.arg({ type: ResultFilterType, description: "Which results to keep." }),
      orderBy: t.arg({ type: ResultOrderType, defaultValue: "NEWEST", description: "Their order." }),
      ...pages.args(t.arg),
    },
    extensions: costs({ ...SCAN_COST, pageSize: pages.size }),
    async resolve(_, { where, orderBy, ...args }, { loaders }, info) {
      const { first, after } = pages.checked(args);
      const order = orderBy ?? "NEWEST";
      const page = { order, size: first, after: after ? decodeCursor(`${order}:`, after, place) : undefined };
      const problemId = where?.problemId == null ? undefined : cleanId(where.problemId, "A problem id");
      const solverId = where?.solverId == null ? undefined : cleanSolverId(where.solverId);

      const [set, runs] = await Promise.all([
        problemIdsIn(loaders, where?.setId),
        loaders.account.allRuns(where?.since ?? undefined, loaders.needsAt(info)),
      ]);
      const problemIds =
        problemId === undefined ? set : new Set(set?.has(problemId) === false ? [] : [problemId]);
      const filter = { ...where, problemIds, solverId };
      const results = await loaders.account.results(
        runs.filter((run) => mayHaveMatches(run, filter)),
        problemIds,
      );
      const { page: nodes, totalCount, next } = searchResults(results, filter, page);
      return {
        totalCount,
        ...connectionOf(nodes, next ? encodeCursor(`${order}:`, next) : null, after !== undefined),
      };
    },
  }),
);
