import { randomUUID } from "node:crypto";
import { z } from "zod";
import { usageResource } from "../api/usage.ts";
import { preflight } from "../rules/preflight.ts";
import { PROBLEM_SETS, PROBLEMS } from "./catalogue.ts";
import { type DemoRun, paramsOf, resultsAt, stateAt } from "./demo-run.ts";
import { usageAt } from "./demo-usage.ts";
import { LIVE_RUN_ID, startingRuns } from "./history.ts";

const QUEUE_MS = 1_500;
const LONGEST_RUN_MS = 30_000;

/** An answer in the API's error envelope. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const newRun = z.strictObject({
  solverCode: z.string(),
  solverName: z.string(),
  allowedModels: z.array(z.string()),
  problemIds: z.array(z.string()),
});

/** The demo's one account. Each method gives the `data` of a route. */
export class Account {
  readonly #runs = startingRuns(Date.now());

  usage() {
    return usageAt(this.#runs, Date.now());
  }

  run(runId: string) {
    const run = this.#find(runId);
    // It sets off when first looked at, so that a newcomer finds it under way however long ago the demo started.
    if (runId === LIVE_RUN_ID && run.startsAt === Infinity) run.startsAt = Date.now();
    return { ...stateAt(run, Date.now()), params: paramsOf(run) };
  }

  history() {
    return this.#runs.map(({ runId }) => ({ runId }));
  }

  results(runId: string) {
    return resultsAt(this.#find(runId), Date.now());
  }

  problems(setId: string) {
    const problems = PROBLEM_SETS.get(setId);
    if (!problems) throw new Refusal(404, "NOT_FOUND", "No such problem set.");
    return problems.map(({ id }) => ({ id }));
  }

  create(body: unknown) {
    const { data } = newRun.safeParse(body);
    if (!data)
      throw new Refusal(400, "MALFORMED_BODY", "The body must have exactly the four fields of a Run.");
    const problems = [...new Set(data.problemIds)].map((id) => {
      const problem = PROBLEMS.get(id);
      if (!problem) throw new Refusal(422, "UNKNOWN_PROBLEM", `No problem has the id ${id}.`);
      return problem;
    });
    this.#assertFits(problems.length, Buffer.byteLength(data.solverCode));
    const now = Date.now();
    const run: DemoRun = {
      ...data,
      runId: `demo_${randomUUID().slice(0, 8)}`,
      problems,
      createdAt: now,
      startsAt: now + QUEUE_MS,
      msPerProblem: Math.min(1_000, Math.floor(LONGEST_RUN_MS / problems.length)),
    };
    this.#runs.unshift(run);
    return { runId: run.runId };
  }

  #assertFits(problemCount: number, solverBytes: number): void {
    const usage = usageResource.decode(Buffer.from(JSON.stringify({ data: this.usage() })), Date.now());
    const [obstacle] = preflight(usage, problemCount, solverBytes).obstacles;
    if (obstacle) throw new Refusal(obstacle.retryAt ? 429 : 422, obstacle.code, obstacle.message);
  }

  #find(runId: string): DemoRun {
    const run = this.#runs.find((candidate) => candidate.runId === runId);
    if (!run) throw new Refusal(404, "NOT_FOUND", "No such Run.");
    return run;
  }
}
