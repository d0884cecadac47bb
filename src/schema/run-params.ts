import type { Run } from "../api/run.ts";
import type { ProblemSnapshot } from "../api/run-shape.ts";
import { whenReady } from "../base/maybe-promise.ts";
import { USUAL_PROBLEMS_PER_RUN, USUAL_SOLVER_BYTES } from "../limits/field-cost.ts";
import { builder, costs } from "./builder.ts";

const ProofPolicyType = builder.objectRef<ProblemSnapshot["proofPolicy"]>("ProofPolicy").implement({
  description: "What the Lean judge lets a proof use. The platform's default is written out in full.",
  fields: (t) => ({
    allowedAxioms: t.exposeStringList("allowedAxioms", {
      description: "Axioms, by full name.",
      extensions: costs({ bytes: 50 }),
    }),
    allowedDeclarations: t.exposeStringList("allowedDeclarations", {
      description: "Declarations, by full name.",
      extensions: costs({ bytes: 50 }),
    }),
    allowedDeclarationPrefixes: t.exposeStringList("allowedDeclarationPrefixes", {
      description: "Any declaration whose name starts with one of these.",
      extensions: costs({ bytes: 900 }),
    }),
  }),
});

export const ProblemSnapshotType = builder.objectRef<ProblemSnapshot>("ProblemSnapshot").implement({
  description:
    "A problem as it stood when its Run was created: does the first equation imply the second? " +
    "It has no `id`, so that client caches keep different Runs' snapshots apart.",
  fields: (t) => ({
    position: t.exposeInt("position", { description: "Its place in the Run's list, from 0." }),
    problemId: t.exposeID("problemId", { description: "The problem that this is a snapshot of." }),
    isCustom: t.exposeBoolean("isCustom", { description: "Whether the problem is one that you wrote." }),
    lhsName: t.exposeString("lhsName", { description: "The name of the hypothesis." }),
    lhsText: t.exposeString("lhsText", { description: "The hypothesis: the equation that is assumed." }),
    rhsName: t.exposeString("rhsName", { description: "The name of the goal." }),
    rhsText: t.exposeString("rhsText", { description: "The goal: the equation to prove or refute." }),
    proofPolicy: t.expose("proofPolicy", { type: ProofPolicyType, description: "What its proof may use." }),
  }),
});

const MarathonSnapshotType = builder
  .objectRef<NonNullable<Run["params"]["marathon"]>>("MarathonSnapshot")
  .implement({
    description: "The budgets of a Marathon Run, fixed at its creation.",
    fields: (t) => ({
      compressionRatio: t.exposeFloat("compressionRatio", {
        description: "The ratio that the budgets come from.",
      }),
      budgetSeconds: t.exposeInt("budgetSeconds", {
        description: "Wall time for all the problems, in seconds.",
      }),
      budgetTokens: t.expose("budgetTokens", {
        type: "SafeInt",
        description: "Model tokens for all the problems.",
      }),
    }),
  });

export const RunParamsType = builder.objectRef<Run>("RunParams").implement({
  description:
    "A Run's inputs, copied at its creation. Later edits to a problem or a model don't reach them.",
  fields: (t) => ({
    solverName: t.string({
      description: "The name given to the solver.",
      resolve: ({ params }) => params.solverName,
    }),
    solverCode: t.string({
      description: "The solver's source, exactly as submitted. It can be 500 KB.",
      extensions: costs({ bytes: USUAL_SOLVER_BYTES, needs: ["solver"] }),
      resolve: (run, _, { loaders }) => loaders.solverCode(run),
    }),
    solverSizeBytes: t.int({
      description: "The source's size in UTF-8 bytes.",
      resolve: ({ params }) => params.solverSizeBytes,
    }),
    solverSha256: t.string({
      description: "SHA-256 of those bytes, in lower-case hex.",
      resolve: ({ params }) => params.solverSha256,
    }),
    allowedModels: t.stringList({
      description: "Ids of the models that the solver may call.",
      resolve: ({ params }) => params.allowedModels,
    }),
    problems: t.field({
      type: [ProblemSnapshotType],
      description: "The problems, in the order submitted.",
      extensions: costs({ items: () => USUAL_PROBLEMS_PER_RUN, needs: ["problems"] }),
      resolve: (run, _, { loaders }, info) =>
        whenReady(loaders.problems(run), (problems) => loaders.withinLimit(info, problems)),
    }),
    marathon: t.field({
      type: MarathonSnapshotType,
      nullable: true,
      description: "The Marathon budgets. Null for a Solo Run.",
      resolve: ({ params }) => params.marathon,
    }),
  }),
});
