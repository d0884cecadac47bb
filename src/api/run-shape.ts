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

/** A Run as the API sends it, less its solver and problems. */
export const summaryShape = z.object({
  runId: z.string(),
  status: z.string(),
  track: z.string().transform(knownOrUnknown(["SOLO", "MARATHON"])),
  params: z.object({
    solverName: z.string(),
    solverSizeBytes: z.int32(),
    solverSha256: z.string(),
    allowedModels: z.array(z.string()),
    marathon: z
      .object({ compressionRatio: z.number(), budgetSeconds: z.int32(), budgetTokens: z.int() })
      .nullable()
      .default(null),
  }),
  progress: z.object({ completedProblems: z.int32(), totalProblems: z.int32() }),
  summary: z.object({ accepted: z.int32(), rejected: z.int32(), errors: z.int32(), notAttempted: z.int32() }),
  credits: z.object({
    rate: z.number().positive(),
    held: z.number(),
    charged: z.number().nullable().default(null),
  }),
  usage: z.object({
    llmCalls: z.int32(),
    promptTokens: z.int(),
    completionTokens: z.int(),
    judgeCalls: z.int32(),
    costUsd: z.number().nonnegative(),
    marathon: z
      .object({
        wallSeconds: z.number().nullable().default(null),
        tokensUsed: z.int().nullable().default(null),
      })
      .nullable()
      .default(null),
  }),
  canCancel: z.boolean(),
  failure: z
    .object({ code: z.string(), message: z.string(), retryable: z.boolean() })
    .nullable()
    .default(null),
  createdAt: timestamp,
  startedAt: timestamp.nullable().default(null),
  finishedAt: timestamp.nullable().default(null),
});

export type ProblemSnapshot = z.output<typeof problemSnapshot>;
