import { hash } from "node:crypto";
import Big from "big.js";
import { settle } from "../rules/settlement.ts";
import { type DemoProblem, randomFrom, snapshotsOf } from "./catalogue.ts";

export const RATE = 0.001;
export const CREDITS_PER_PROBLEM = 0.1;
export const MODEL = "demo-model-120b";

const JUDGE_STATUSES = {
  accepted: "accepted",
  rejected: "incorrect",
  errors: null,
  notAttempted: "not_attempted",
};
const SECONDS_PER_MARATHON_PROBLEM = 600;
const FAILURE = { code: "EVALUATOR_LOST", message: "The evaluator stopped answering.", retryable: true };

/** A Run's whole life, fixed in advance. Unless it is endless, what the API shows of it depends only on the time. */
export interface DemoRun {
  runId: string;
  solverName: string;
  solverCode: string;
  allowedModels: string[];
  problems: DemoProblem[];
  createdAt: number;
  /** Infinity for a Run that stays in the queue. */
  startsAt: number;
  msPerProblem: number;
  isMarathon?: boolean;
  isCancelled?: boolean;
  /** The Run fails once it has completed this many problems. */
  failsAfter?: number;
  hasJudgeOutage?: boolean;
  hidesJudgeStatus?: boolean;
  /** It uses so many tokens that it is charged all that it holds. */
  isCostly?: boolean;
  /** A finished Run can't come back, so the one that is always there to be watched never ends. */
  endless?: { watchedMs: number; lastReadAt: number };
}

export const iso = (time: number) => new Date(time).toISOString();

function completedAt(run: DemoRun, now: number): number {
  if (run.endless) {
    // Each problem takes longer than the one before, and the last takes for ever.
    const { watchedMs } = run.endless;
    return Math.floor(watchedMs / (run.msPerProblem + watchedMs / run.problems.length));
  }
  const byTime = Math.floor((now - run.startsAt) / run.msPerProblem);
  return Math.max(0, Math.min(byTime, run.failsAfter ?? run.problems.length));
}

function attempt(run: DemoRun, problem: DemoProblem) {
  const random = randomFrom(`${problem.id} ${run.solverName} ${run.solverCode.length}`);
  const luck = run.hasJudgeOutage ? 1 : random();
  const lastResort = run.isMarathon ? "notAttempted" : "errors";
  const outcome = luck < 0.7 ? "accepted" : luck < 0.9 ? "rejected" : lastResort;
  const tokens = outcome === "notAttempted" ? 0 : (run.isCostly ? 1_000 : 200) + Math.floor(random() * 700);
  return { problem, outcome, tokens, elapsedMs: 800 + Math.floor(random() * 40_000) } as const;
}

function attemptsAt(run: DemoRun, now: number) {
  return run.problems.slice(0, completedAt(run, now)).map((problem) => attempt(run, problem));
}

export function resultsAt(run: DemoRun, now: number) {
  const trouble = run.hasJudgeOutage ? "The judge could not be reached." : "The solver exited with status 1.";
  return attemptsAt(run, now).map(({ problem, outcome, elapsedMs }) => {
    const row = {
      problemId: problem.id,
      ...(!run.hidesJudgeStatus && { demoJudgeStatus: JUDGE_STATUSES[outcome] }),
    };
    if (outcome === "notAttempted") return row;
    if (outcome === "errors") return { ...row, verdict: "error", elapsedMs: null, errorSnippet: trouble };
    const errorSnippet = outcome === "rejected" ? "unsolved goals" : null;
    return { ...row, verdict: String(problem.holds), elapsedMs, errorSnippet };
  });
}

/** Everything in the API's answer but `params`. */
export function stateAt(run: DemoRun, now: number) {
  const attempts = attemptsAt(run, now);
  const count = (outcome: string) => attempts.filter((attempt) => attempt.outcome === outcome).length;
  // However slow an endless Run has become, something in it moves every second.
  const thinkingTokens = Math.floor((run.endless?.watchedMs ?? 0) / 1000);
  const tokens = attempts.reduce((sum, attempt) => sum + attempt.tokens, thinkingTokens);
  const costUsd = Big(tokens).times(1e-7).toNumber();
  const held = Big(CREDITS_PER_PROBLEM).times(run.problems.length).toNumber();
  const endsAt = run.isCancelled
    ? run.createdAt + 20_000
    : run.startsAt + (run.failsAfter ?? run.problems.length) * run.msPerProblem;
  const hasStarted = now >= run.startsAt;
  const isFinished = now >= endsAt && !run.endless;
  const ending = run.isCancelled ? "cancelled" : run.failsAfter === undefined ? "done" : "failed";
  const status = isFinished ? ending : hasStarted ? "running" : "pending";
  const wallSeconds = Math.floor((Math.min(now, endsAt) - run.startsAt) / 1000);
  const promptTokens = Math.floor(tokens * 0.6);
  return {
    runId: run.runId,
    status,
    track: run.isMarathon ? "marathon" : "solo",
    progress: { completedProblems: attempts.length, totalProblems: run.problems.length },
    summary: {
      accepted: count("accepted"),
      rejected: count("rejected"),
      errors: count("errors"),
      notAttempted: count("notAttempted"),
    },
    credits: { rate: RATE, held, charged: isFinished ? settle(costUsd, { rate: RATE, held }) : null },
    usage: {
      llmCalls: attempts.length - count("notAttempted"),
      promptTokens,
      completionTokens: tokens - promptTokens,
      judgeCalls: count("accepted") + count("rejected"),
      costUsd,
      marathon: run.isMarathon ? { wallSeconds, tokensUsed: tokens } : null,
    },
    canCancel: status === "pending",
    failure: status === "failed" ? FAILURE : null,
    createdAt: iso(run.createdAt),
    startedAt: hasStarted ? iso(run.startsAt) : null,
    finishedAt: isFinished ? iso(endsAt) : null,
  };
}

export function paramsOf({ solverName, solverCode, allowedModels, problems, isMarathon }: DemoRun) {
  const budgetSeconds = problems.length * SECONDS_PER_MARATHON_PROBLEM;
  return {
    solverName,
    solverCode,
    solverSizeBytes: Buffer.byteLength(solverCode),
    solverSha256: hash("sha256", solverCode),
    allowedModels,
    problems: snapshotsOf(problems),
    marathon: isMarathon
      ? { compressionRatio: 0.5, budgetSeconds, budgetTokens: problems.length * 30_000 }
      : null,
  };
}
