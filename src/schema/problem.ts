import { KNOWN_PROBLEM_SETS, type Problem } from "../api/lists.ts";
import type { Loaders } from "../loaders/loaders.ts";
import { builder, costs, UNVERIFIED } from "./builder.ts";
import { listConnectionType, paging } from "./connection.ts";
import { RunResultType } from "./result.ts";

const IF_SENT = "Null when the API's row lacks it.";

const WHOLE_HISTORY =
  "It goes through your whole history, so the first time can take many calls: see `archive`.";

const idsBySet = new WeakMap<Problem[], ReadonlySet<string>>();

/** The ids of a set's problems, in its order. Undefined without a set. */
export async function problemIdsIn(loaders: Loaders, setId: string | null | undefined) {
  if (setId == null) return undefined;
  const problems = await loaders.problemSet(setId);
  const ids = idsBySet.get(problems) ?? new Set(problems.map(({ problemId }) => problemId));
  idsBySet.set(problems, ids);
  return ids;
}

const ProblemType = builder.objectRef<Problem>("Problem").implement({
  description: `A problem in one of the Playground's sets. ${UNVERIFIED}`,
  fields: (t) => ({
    problemId: t.exposeID("problemId", { description: "The id to put in `CreateRunInput.problemIds`." }),
    lhsName: t.exposeString("lhsName", {
      nullable: true,
      description: `The name of the hypothesis. ${IF_SENT}`,
    }),
    lhsText: t.exposeString("lhsText", {
      nullable: true,
      description: `The equation that is assumed. ${IF_SENT}`,
    }),
    rhsName: t.exposeString("rhsName", { nullable: true, description: `The name of the goal. ${IF_SENT}` }),
    rhsText: t.exposeString("rhsText", {
      nullable: true,
      description: `The equation to prove or refute. ${IF_SENT}`,
    }),
    isCustom: t.exposeBoolean("isCustom", {
      nullable: true,
      description: `Whether you wrote the problem. ${IF_SENT}`,
    }),
    record: t.expose("record", {
      type: "JSON",
      description: "The API's whole record. Only its id is known to be there.",
      extensions: costs({ bytes: 500 }),
    }),
    results: t.field({
      type: [RunResultType],
      nullable: true,
      description: `Your results for it, newest first. ${WHOLE_HISTORY} Null only with an error.`,
      extensions: costs({
        isScan: true,
        items: () => 1,
        headStart: (_, loaders, needs) => loaders.account.allRuns(undefined, needs),
      }),
      resolve: async ({ problemId }, _, { loaders }, info) =>
        loaders.withinLimit(info, await loaders.account.resultsFor(problemId)),
    }),
    isSolved: t.boolean({
      nullable: true,
      description:
        "Whether the judge has accepted any of your results for it. Null if none is known to be accepted and one " +
        `is in doubt, or with an error. ${WHOLE_HISTORY}`,
      extensions: costs({ isScan: true, headStart: (_, loaders) => loaders.account.allRuns() }),
      resolve: ({ problemId }, _, { loaders }) => loaders.account.isSolved(problemId),
    }),
  }),
});

const connection = listConnectionType("Problem", ProblemType, {
  item: "problem",
  totalCount: "How many problems the whole set has or, with `solved`, how many of them match.",
});
const pages = paging(100, 1_000, 1_000);

builder.queryFields((t) => ({
  problemSetIds: t.idList({
    description: "The sets that we know of. The API has no list of them, so this costs no call.",
    extensions: costs({ bytes: 200 }),
    resolve: () => KNOWN_PROBLEM_SETS,
  }),
  problems: t.field({
    type: connection,
    nullable: true,
    description: `The problems of one set. Null only with an error, which is NOT_FOUND for an unknown set. ${UNVERIFIED}`,
    args: {
      setId: t.arg.id({
        required: true,
        description: `The sets we know of are ${KNOWN_PROBLEM_SETS.map((id) => `\`${id}\``).join(", ")}.`,
      }),
      solved: t.arg.boolean({
        description: `True keeps the problems whose \`isSolved\` is true, and false keeps the rest. ${WHOLE_HISTORY}`,
      }),
      ...pages.args(t.arg),
    },
    extensions: costs({ calls: 1, pageSize: pages.size }),
    async resolve(_, args, { loaders }) {
      const cut = pages.cutter(args);
      const isFiltered = args.solved != null;
      const [problems] = await Promise.all([
        loaders.problemSet(args.setId),
        isFiltered && loaders.account.allRuns(),
      ]);
      if (!isFiltered) return { totalCount: problems.length, ...cut(problems) };
      const solved = await Promise.all(problems.map(({ problemId }) => loaders.account.isSolved(problemId)));
      const isKept = (_: Problem, index: number) => (solved[index] === true) === args.solved;
      return { totalCount: problems.filter(isKept).length, ...cut(problems, isKept) };
    },
  }),
}));
