import type { GraphQLResolveInfo } from "graphql";
import { isFinished, type Run } from "../api/run.ts";
import { isFault } from "../base/fault.ts";
import type { Loaders } from "../loaders/loaders.ts";
import { solverIdOf } from "../rules/solvers.ts";
import { builder, costs, describedValues } from "./builder.ts";
import { OutcomeSummaryType, RunFailureType, RunProgressType } from "./run-outcome.ts";
import { RunParamsType } from "./run-params.ts";
import { RunCreditsType, RunUsageType } from "./run-spending.ts";

const NodeType = builder.interfaceRef<Run>("Node").implement({
  description: "An object that `node` can fetch again by its id.",
  resolveType: () => "Run",
  fields: (t) => ({ id: t.exposeID("runId", { description: "The id to pass to `node`." }) }),
});

const RunStatusType = builder.enumType("RunStatus", {
  description: "Where a Run is in its life.",
  values: describedValues({
    PENDING: "In the queue for an evaluator.",
    RUNNING: "An evaluator is working on it.",
    DONE: "Every problem has an outcome. That is not success: see `summary`.",
    FAILED: "Stopped by the fault in `failure`. It may have some results.",
    CANCELLED: "Withdrawn while still in the queue, at no charge.",
    UNKNOWN: "A status newer than this gateway: see `rawStatus`. `isFinished` still holds.",
  }),
});

export const TrackType = builder.enumType("Track", {
  description: "The protocol under which a solver is run.",
  values: describedValues({
    SOLO: "The solver takes the problems one at a time.",
    MARATHON: "The solver takes all the problems under one budget of time and tokens.",
    UNKNOWN: "A track newer than this gateway.",
  }),
});

/** Date.parse drops microseconds, so they are added back. */
function microsecondsBetween(start: string, end: string): number {
  const belowMilliseconds = (time: string) =>
    Number((/\.\d{3}(\d{1,3})/.exec(time)?.[1] ?? "").padEnd(3, "0"));
  return (Date.parse(end) - Date.parse(start)) * 1000 + belowMilliseconds(end) - belowMilliseconds(start);
}

export const RunType = builder.objectRef<Run>("Run").implement({
  description: "One solver, tried on a list of problems.",
  interfaces: [NodeType],
  fields: (t) => ({
    id: t.exposeID("runId", {
      description: "The same text as `runId`, under the name that client caches look for.",
    }),
    runId: t.exposeID("runId", { description: "The API's id for this Run." }),
    status: t.expose("status", { type: RunStatusType, description: "Where the Run is in its life." }),
    rawStatus: t.exposeString("rawStatus", {
      description: "The status as the API sent it, also when `status` is `UNKNOWN`.",
    }),
    track: t.expose("track", { type: TrackType, description: "The protocol chosen at creation." }),
    solverId: t.id({
      description:
        "Its solver's id in `solvers`, which stands for the source, the track and the set of models.",
      resolve: solverIdOf,
    }),
    params: t.field({
      type: RunParamsType,
      description: "The inputs, which never change.",
      resolve: (run) => run,
    }),
    progress: t.expose("progress", { type: RunProgressType, description: "How far the Run has got." }),
    summary: t.expose("summary", { type: OutcomeSummaryType, description: "The outcomes so far, counted." }),
    credits: t.field({
      type: RunCreditsType,
      description: "What the Run holds and what it costs, in credits.",
      resolve: (run) => run,
    }),
    usage: t.expose("usage", { type: RunUsageType, description: "Model and judge use so far." }),
    canCancel: t.exposeBoolean("canCancel", {
      description: "Whether the Playground would cancel it now. `status` can't tell you that.",
    }),
    failure: t.expose("failure", {
      type: RunFailureType,
      nullable: true,
      description: "Why the Run failed. Null for any status but `FAILED`.",
    }),
    createdAt: t.expose("createdAt", { type: "DateTime", description: "When the Run was created." }),
    startedAt: t.expose("startedAt", {
      type: "DateTime",
      nullable: true,
      description: "When an evaluator took it. Null until one has.",
    }),
    finishedAt: t.expose("finishedAt", {
      type: "DateTime",
      nullable: true,
      description: "When it ended. Null until then.",
    }),
    isFinished: t.boolean({
      description: "Whether `finishedAt` is set. The charge may settle a little later.",
      resolve: isFinished,
    }),
    durationSeconds: t.float({
      nullable: true,
      description: "Seconds from `startedAt` to `finishedAt`. Null unless both are set.",
      resolve: ({ startedAt, finishedAt }) =>
        startedAt && finishedAt ? microsecondsBetween(startedAt, finishedAt) / 1e6 : null,
    }),
  }),
});

/** For a field that answers a missing Run with null and no error. */
export async function runOrNull(loaders: Loaders, runId: string, info: GraphQLResolveInfo) {
  try {
    return await loaders.run(runId, loaders.needsAt(info));
  } catch (error) {
    if (isFault(error, "NOT_FOUND")) return null;
    throw error;
  }
}

builder.queryFields((t) => ({
  run: t.field({
    type: RunType,
    nullable: true,
    description: "One of your Runs. Null, with no error, when there is no such Run or it is someone else's.",
    args: { id: t.arg.id({ required: true, description: "The Run's id." }) },
    resolve: (_, { id }, { loaders }, info) => runOrNull(loaders, id, info),
  }),
  runsByIds: t.field({
    type: [RunType],
    nullable: { list: false, items: true },
    description:
      "Several Runs, in the order asked. A missing Run is null; a failed read is null with an error.",
    args: { ids: t.arg.idList({ required: true, description: "The Runs' ids." }) },
    extensions: costs({ items: ({ ids }) => [ids].flat().length }),
    // An error in a slot fails that slot alone. It is a value because graphql-jit misplaces a rejected item.
    resolve: (_, { ids }, { loaders }, info) =>
      Promise.all(ids.map((id) => runOrNull(loaders, id, info).catch((error) => error))),
  }),
  node: t.field({
    type: NodeType,
    nullable: true,
    description: "An object by its id, for Relay. Only Runs are nodes. Null when there is none.",
    args: { id: t.arg.id({ required: true, description: "The object's `id`." }) },
    resolve: (_, { id }, { loaders }, info) => runOrNull(loaders, id, info),
  }),
}));
