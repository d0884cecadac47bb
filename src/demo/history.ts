import { PROBLEM_SETS, solverOf } from "./catalogue.ts";
import { type DemoRun, iso, MODEL } from "./demo-run.ts";
import { startOfDay } from "./demo-usage.ts";

export const LIVE_RUN_ID = "demo_live";
export const FINISHED_RUN_ID = "demo_done";
export const EARLIER_RUN_ID = "demo_earlier";
export const COVERED_SET = PROBLEM_SETS.get("hard2") ?? [];

const MINUTE_MS = 60_000;
const SMALL_SOLVER = solverOf(8_000);

function runOf(
  runId: string,
  solverName: string,
  createdAt: number,
  size: number,
  more?: Partial<DemoRun>,
): DemoRun {
  return {
    runId,
    solverName,
    solverCode: `# ${solverName}\n${SMALL_SOLVER}`,
    allowedModels: [MODEL],
    problems: COVERED_SET.slice(0, size),
    createdAt,
    startsAt: createdAt + 4_000,
    msPerProblem: 9_000,
    ...more,
  };
}

/** The Runs that the usual account starts with, newest first. */
export function startingRuns(now: number): DemoRun[] {
  const ago = (minutes: number) => now - minutes * MINUTE_MS;
  const endless = { watchedMs: 0, lastReadAt: now };
  return [
    runOf(LIVE_RUN_ID, "rewrite-search v3", ago(1), 100, { msPerProblem: 2_000, endless }),
    runOf("demo_pending", "rewrite-search v3 (small)", ago(2), 10, { startsAt: Infinity }),
    runOf(FINISHED_RUN_ID, "rewrite-search v2", ago(12), 25),
    runOf("demo_marathon_running", "all-nighter", ago(35), 50, {
      isMarathon: true,
      msPerProblem: 9 * MINUTE_MS,
    }),
    runOf("demo_large", "lemma-library", ago(50), 100, { solverCode: solverOf(425_000) }),
    runOf("demo_judge_outage", "rewrite-search v1", ago(70), 12, { hasJudgeOutage: true }),
    runOf(EARLIER_RUN_ID, "rewrite-search v1", ago(80), 25),
    runOf("demo_failed", "finite-models", ago(95), 40, { failsAfter: 14 }),
    runOf("demo_cancelled", "wrong file", ago(110), 20, { startsAt: Infinity, isCancelled: true }),
    runOf("demo_unclear", "quick-guess", ago(130), 20, { hidesJudgeStatus: true }),
    runOf("demo_marathon_done", "budget-planner", ago(26 * 60), 30, { isMarathon: true }),
  ];
}

/** Runs that use up the credits of the day of `now`, in its first moment. */
export function costlyRuns(now: number): DemoRun[] {
  const midnight = startOfDay(now);
  const more = { startsAt: midnight, msPerProblem: 1, isCostly: true };
  return [5, 4, 3, 2, 1].map((number) =>
    runOf(`demo_costly_${iso(now).slice(0, 10)}_${number}`, "ask-the-model", midnight, 100, more),
  );
}
