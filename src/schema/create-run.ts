import { badInput } from "../base/fault.ts";
import { builder, UNVERIFIED } from "./builder.ts";
import { costs } from "./field-cost.ts";
import { RunType } from "./run.ts";
import { UsageType } from "./usage.ts";

const CreateRunInputType = builder.inputType("CreateRunInput", {
  description: "A new Solo Run.",
  fields: (t) => ({
    solverName: t.string({ required: true, description: "A name to know the solver by." }),
    solverCode: t.string({
      required: true,
      description: "The solver's source, passed on byte for byte. Send a large one in a variable.",
    }),
    allowedModels: t.stringList({
      required: true,
      description: "Ids of the models that the solver may call.",
    }),
    problemIds: t.idList({ required: true, description: "At least one problem, by ids from `problems`." }),
  }),
});

const CreateRunPayloadType = builder.objectRef<{ runId: string }>("CreateRunPayload").implement({
  description: "A Run that now exists. An error in `run` or `usage` doesn't undo it.",
  fields: (t) => ({
    runId: t.exposeID("runId", {
      description: "The new Run's id. It arrives even when reading the Run fails.",
    }),
    run: t.field({
      type: RunType,
      nullable: true,
      description: "The new Run, at one more API call. Null when it can't be read yet.",
      extensions: costs({ call: true }),
      resolve: ({ runId }, _, context) => context.runOrNull(runId),
    }),
    usage: t.field({
      type: UsageType,
      nullable: true,
      description: "Usage as read after the creation. Null only with an error.",
      extensions: costs({ call: true }),
      resolve: (_, _args, context) => context.usage(),
    }),
  }),
});

builder.mutationField("createRun", (t) =>
  t.field({
    type: CreateRunPayloadType,
    nullable: true,
    description:
      "Starts a Solo Run, which holds credits. It is sent once and never retried: after OUTCOME_UNKNOWN, " +
      `look in \`runs\` before you send it again. Null only with an error. ${UNVERIFIED}`,
    args: { input: t.arg({ type: CreateRunInputType, required: true, description: "What to run." }) },
    extensions: costs({ call: true }),
    async resolve(_, { input }, context) {
      const caller = context.operation.caller();
      if (input.problemIds.length === 0)
        throw badInput("`problemIds` is empty. A Run needs at least one problem.");
      if (!input.solverCode.isWellFormed()) {
        throw badInput(
          "`solverCode` holds a lone surrogate, which has no form in UTF-8. Read the file as UTF-8.",
        );
      }
      const allowedModels = input.allowedModels.map((id) => id.trim());
      const problemIds = input.problemIds.map((id) => id.trim());
      try {
        return { runId: await caller.createRun({ ...input, allowedModels, problemIds }) };
      } finally {
        context.clearLoaders();
      }
    },
  }),
);
