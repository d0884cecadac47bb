import { z } from "zod";
import { knownOrUnknown, timestamp } from "./shapes.ts";

export const problemSnapshot = z.object({
  position: z.int32(),
  problemId: z.string(),
  isCustom: z.boolean(),
  lhsName: z.string(),
  lhsText: z.string(),
  rhsName: z.string(),
  rhsText: z.string(),
  proofPolicy: z.object({
    allowedAxioms: z.array(z.string()),
    allowedDeclarations: z.array(z.string()),
    allowedDeclarationPrefixes: z.array(z.string()),
  }),
});

export const runShape = z.object({
  runId: z.string(),
  status: z.string().transform(knownOrUnknown(["PENDING", "RUNNING", "DONE", "FAILED", "CANCELLED"])),
  track: z.string().transform(knownOrUnknown(["SOLO", "MARATHON"])),
  params: z.object({
    solverName: z.string(),
    solverCode: z.string(),
    solverSizeBytes: z.int32(),
    solverSha256: z.string(),
    allowedModels: z.array(z.string()),
    problems: z.array(problemSnapshot),
    marathon: z
      .object({ compressionRatio: z.number(), budgetSeconds: z.int32(), budgetTokens: z.int() })
      .nullable(),
  }),
  progress: z.object({ completedProblems: z.int32(), totalProblems: z.int32() }),
  summary: z.object({ accepted: z.int32(), rejected: z.int32(), errors: z.int32(), notAttempted: z.int32() }),
  credits: z.object({ rate: z.number().positive(), held: z.number(), charged: z.number().nullable() }),
  usage: z.object({
    llmCalls: z.int32(),
    promptTokens: z.int(),
    completionTokens: z.int(),
    judgeCalls: z.int32(),
    costUsd: z.number().nonnegative(),
    marathon: z.object({ wallSeconds: z.number().nullable(), tokensUsed: z.int().nullable() }).nullable(),
  }),
  canCancel: z.boolean(),
  failure: z.object({ code: z.string(), message: z.string(), retryable: z.boolean() }).nullable(),
  createdAt: timestamp,
  startedAt: timestamp.nullable(),
  finishedAt: timestamp.nullable(),
});

export type RunRecord = z.output<typeof runShape>;
export type ProblemSnapshot = z.output<typeof problemSnapshot>;
