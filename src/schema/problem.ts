import { KNOWN_PROBLEM_SETS, MAX_PAGE_SIZE, type Problem, problemsResource } from "../api/pages.ts";
import { builder, UNVERIFIED } from "./builder.ts";
import { connectionTypes, paging } from "./connection.ts";
import { costs } from "./field-cost.ts";

const ProblemType = builder.objectRef<Problem>("Problem").implement({
  description: `A problem in one of the Playground's sets. ${UNVERIFIED}`,
  fields: (t) => ({
    problemId: t.exposeID("problemId", { description: "The id to put in `CreateRunInput.problemIds`." }),
    record: t.expose("record", {
      type: "JSON",
      description: "The API's whole record. Only its `id` is known to be there.",
      extensions: costs({ bytes: 500 }),
    }),
  }),
});

const { edge, connection } = connectionTypes<Problem>("Problem", "problems");
const pages = paging(100, MAX_PAGE_SIZE.problems, MAX_PAGE_SIZE.problems);

builder.objectField(edge, "node", (t) =>
  t.expose("node", { type: ProblemType, description: "The problem." }),
);

builder.queryField("problems", (t) =>
  t.field({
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
    extensions: pages.extensions,
    resolve: (_, args, context) =>
      pages.connection(args, (page) => context.load(problemsResource(args.setId.trim(), page))),
  }),
);
