import { hash } from "node:crypto";
import { PROBLEMS, snapshotsOf, solverOf } from "../../src/demo/catalogue.ts";

/** Overrides nested fields, and replaces arrays whole. */
function merged(base, changes) {
  const isObject = (value) => value?.constructor === Object;
  if (!isObject(base) || !isObject(changes)) return changes;
  const entries = Object.entries(changes).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}

export function solverParams(solverCode) {
  return {
    solverCode,
    solverSizeBytes: Buffer.byteLength(solverCode),
    solverSha256: hash("sha256", solverCode),
  };
}

export function snapshots(count, proofPolicy?) {
  return snapshotsOf([...PROBLEMS.values()].slice(0, count), proofPolicy);
}

export const SMALL_POLICY = {
  allowedAxioms: ["propext"],
  allowedDeclarations: [],
  allowedDeclarationPrefixes: ["Magma.", "Eq."],
};

export function finishedRun(runId, changes = {}) {
  return merged(
    {
      runId,
      status: "done",
      track: "solo",
      params: {
        solverName: "two-step",
        ...solverParams('print("x ◇ y")\n'),
        allowedModels: ["model-a"],
        problems: snapshots(1, SMALL_POLICY),
        marathon: null,
      },
      progress: { completedProblems: 1, totalProblems: 1 },
      summary: { accepted: 1, rejected: 0, errors: 0, notAttempted: 0 },
      credits: { rate: 0.001, held: 0.1, charged: 0.1 },
      usage: {
        llmCalls: 2,
        promptTokens: 310,
        completionTokens: 95,
        judgeCalls: 1,
        costUsd: 0.00004,
        marathon: null,
      },
      canCancel: false,
      failure: null,
      createdAt: "2026-10-05T09:00:00Z",
      startedAt: "2026-10-05T09:00:03.250Z",
      finishedAt: "2026-10-05T09:01:00.000125Z",
    },
    changes,
  );
}

export function activeRun(runId, changes = {}) {
  const active = {
    status: "running",
    progress: { completedProblems: 0 },
    summary: { accepted: 0 },
    credits: { charged: null },
    finishedAt: null,
  };
  return merged(finishedRun(runId, active), changes);
}

/** The `params` of a Run of the usual full size, about 500 KB, or of a multiple of it. */
export function largeParams(times = 1) {
  return { ...solverParams(solverOf(340_000 * times)), problems: snapshots(100 * times) };
}

export function usage(changes = {}) {
  const tomorrow = "2026-10-06T00:00:00Z";
  return merged(
    {
      credits: {
        policy: "daily_quota",
        currency: "credit",
        rate: 0.001,
        creditsPerProblem: 0.1,
        dailyAllowance: 50,
        available: 31.2,
        reserved: 10,
        consumed: 8.8,
        accounted: 18.8,
        periodStartedAt: "2026-10-05T00:00:00Z",
        resetsAt: tomorrow,
      },
      quotas: {
        runsPerUtcDay: { limit: 50, used: 4, remaining: 46, resetAt: tomorrow },
        costUsdPerUtcDay: { limit: 2, used: 0.0186, remaining: 1.9814, resetAt: tomorrow },
      },
      constraints: { maxProblemsPerRun: 100, maxSolverBytes: 500000 },
      availability: { canCreateRun: true, blockers: [] },
      activity: {
        runsCreated: { total: 61, last30Days: 23 },
        problemsIncluded: { total: 1905, last30Days: 740 },
        last30DaysStartedAt: "2026-09-05T09:30:00Z",
      },
      updatedAt: "2026-10-05T09:30:00Z",
    },
    changes,
  );
}

/** Every field that the API's reference documents. */
export const RUN_FIELDS = `runId status track
  params { solverName solverCode solverSizeBytes solverSha256 allowedModels
    problems { position problemId isCustom lhsName lhsText rhsName rhsText
      proofPolicy { allowedAxioms allowedDeclarations allowedDeclarationPrefixes } }
    marathon { compressionRatio budgetSeconds budgetTokens } }
  progress { completedProblems totalProblems } summary { accepted rejected errors notAttempted }
  credits { rate held charged }
  usage { llmCalls promptTokens completionTokens judgeCalls costUsd marathon { wallSeconds tokensUsed } }
  canCancel failure { code message retryable } createdAt startedAt finishedAt`;

export const USAGE_FIELDS = `
  credits { policy currency rate creditsPerProblem dailyAllowance available reserved consumed accounted
    periodStartedAt resetsAt }
  quotas { runsPerUtcDay { limit used remaining resetAt } costUsdPerUtcDay { limit used remaining resetAt } }
  constraints { maxProblemsPerRun maxSolverBytes } availability { canCreateRun blockers { code retryAt } }
  activity { runsCreated { total last30Days } problemsIncluded { total last30Days } last30DaysStartedAt }
  updatedAt`;

/** A Run as RUN_FIELDS should return it. */
export function asSelected(run) {
  return { ...run, status: run.status.toUpperCase(), track: run.track.toUpperCase() };
}
