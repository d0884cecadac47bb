import type { Created } from "../caller/creations/creations.ts";
import { LIMITS } from "../limits/limits.ts";
import { builder, costs, UNVERIFIED } from "./builder.ts";
import { RunType, runOrNull } from "./run.ts";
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
    problemIds: t.idList({
      required: true,
      description: "At least one problem, each once, by ids from `problems`.",
    }),
    idempotencyKey: t.string({
      description:
        `1 to ${LIMITS.idempotencyKeyLength} characters of your choosing, new for each Run that you mean. For 24 hours, ` +
        "sending it again gets the first outcome and creates nothing, also after a restart if the gateway has a " +
        "cache folder. An `Idempotency-Key` header does the same. The API never sees it.",
    }),
  }),
});

const CreateRunPayloadType = builder.objectRef<Created>("CreateRunPayload").implement({
  description: "A Run that now exists. An error in `run` or `usage` doesn't undo it.",
  fields: (t) => ({
    runId: t.exposeID("runId", {
      description: "The new Run's id. It arrives even when reading the Run fails.",
    }),
    isReplay: t.exposeBoolean("isReplay", {
      description: "True when this request created nothing, and got the Run of an earlier copy of itself.",
    }),
    run: t.field({
      type: RunType,
      nullable: true,
      description: "The new Run, at one more API call. Null when it can't be read yet.",
      resolve: ({ runId }, _, { loaders }, info) => runOrNull(loaders, runId, info),
    }),
    usage: t.field({
      type: UsageType,
      nullable: true,
      description: "Usage as read after the creation. Null only with an error.",
      extensions: costs({ calls: 1 }),
      resolve: (_, _args, { loaders }) => loaders.usage(),
    }),
  }),
});

builder.mutationField("createRun", (t) =>
  t.field({
    type: CreateRunPayloadType,
    nullable: true,
    description:
      "Starts a Solo Run, which holds credits. It is sent once, and a copy that arrives before its answer has " +
      "gone out gets the same Run. After OUTCOME_UNKNOWN, look in `runs` before you create it again. " +
      `Null only with an error. ${UNVERIFIED}`,
    args: { input: t.arg({ type: CreateRunInputType, required: true, description: "What to run." }) },
    extensions: costs({ calls: 1 }),
    resolve: (_, { input }, { loaders, request }, { path }) =>
      loaders.createRun({
        input,
        responseKey: String(path.key),
        idempotencyHeader: request.headers.get("idempotency-key"),
      }),
  }),
);
