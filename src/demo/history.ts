import { PROBLEM_SETS, solverOf } from "./catalogue.ts";
import { type DemoRun, MODEL } from "./demo-run.ts";

export const LIVE_RUN_ID = "demo_live";
export const FINISHED_RUN_ID = "demo_done";

const MINUTE_MS = 60_000;

/** The Runs that the demo account starts with, newest first. */
export function startingRuns(now: number): DemoRun[] {
  const run = (
    runId: string,
    solverName: string,
    minutesAgo: number,
    size: number,
    more?: Partial<DemoRun>,
  ) => ({
    runId,
    solverName,
    solverCode: solverOf(8_000),
    allowedModels: [MODEL],
    problems: PROBLEM_SETS.get("hard2")?.slice(0, size) ?? [],
    createdAt: now - minutesAgo * MINUTE_MS,
    startsAt: now - minutesAgo * MINUTE_MS + 4_000,
    msPerProblem: 9_000,
    ...more,
  });
  return [
    run(LIVE_RUN_ID, "rewrite-search v3", 1, 60, { startsAt: Infinity, msPerProblem: 2_000 }),
    run("demo_pending", "rewrite-search v3 (small)", 2, 10, { startsAt: Infinity }),
    run(FINISHED_RUN_ID, "rewrite-search v2", 12, 25),
    run("demo_marathon_running", "all-nighter", 35, 50, { isMarathon: true, msPerProblem: 9 * MINUTE_MS }),
    run("demo_large", "lemma-library", 50, 100, { solverCode: solverOf(425_000) }),
    run("demo_judge_outage", "rewrite-search v1", 70, 12, { hasJudgeOutage: true }),
    run("demo_failed", "finite-models", 95, 40, { failsAfter: 14 }),
    run("demo_cancelled", "wrong file", 110, 20, { startsAt: Infinity, isCancelled: true }),
    run("demo_marathon_done", "budget-planner", 26 * 60, 30, { isMarathon: true }),
  ];
}
