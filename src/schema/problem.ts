import { KNOWN_PROBLEM_SETS, type Problem } from "../api/lists.ts";
import { builder, costs, UNVERIFIED } from "./builder.ts";
import { connectionTypes, paging } from "./connection.ts";

const IF_SENT = "Null when the API's row lacks it.";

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
  }),
});

const { edge, connection } = connectionTypes<Problem, { totalCount: number }>("Problem", "problems");
const pages = paging(100, 1_000, 1_000);

builder.objectField(edge, "node", (t) =>
  t.expose("node", { type: ProblemType, description: "The problem." }),
);

builder.objectField(connection, "totalCount", (t) =>
  t.exposeInt("totalCount", { description: "How many problems the whole set has." }),
);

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
      ...pages.args(t.arg),
    },
    extensions: costs({ calls: 1, pageSize: pages.size }),
    async resolve(_, args, { loaders }) {
      const cut = pages.cutter(args);
      const problems = await loaders.problemSet(args.setId);
      return { totalCount: problems.length, ...cut(problems, (problem) => problem) };
    },
  }),
}));
