import { randomUUID } from "node:crypto";
import { z } from "zod";
import { usageResource } from "../api/usage.ts";
import { preflight } from "../rules/preflight.ts";
import { equationsOf, PROBLEM_SETS, PROBLEMS } from "./catalogue.ts";
import { type DemoRun, paramsOf, resultsAt, stateAt } from "./demo-run.ts";
import { usageAt } from "./demo-usage.ts";

const QUEUE_MS = 1_500;
const LONGEST_RUN_MS = 30_000;
/** A longer gap between two reads of a Run means that nobody was watching it. */
const LONGEST_WATCHED_GAP_MS = 10_000;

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

/** One key's account. Each method gives the `data` of a route. */
export class Account {
  readonly #runs: DemoRun[] = [];

  constructor(private readonly playground = { isReadOnly: false }) {}

  /** Puts those of `runs` that it lacks at the top of its history. */
  include(runs: DemoRun[]): this {
    this.#runs.unshift(...runs.filter(({ runId }) => !this.#runs.some((run) => run.runId === runId)));
    return this;
  }

  usage() {
    return usageAt(this.#runs, Date.now(), this.playground.isReadOnly);
  }

  run(runId: string) {
    const run = this.#find(runId);
    const now = Date.now();
    // It works only while it is watched, so that a newcomer finds it moving however long ago the demo started.
    if (run.endless && now > run.endless.lastReadAt) {
      run.endless.watchedMs += Math.min(now - run.endless.lastReadAt, LONGEST_WATCHED_GAP_MS);
      run.endless.lastReadAt = now;
    }
    return { ...stateAt(run, now), params: paramsOf(run) };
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
    return problems.map((problem) => ({ id: problem.id, ...equationsOf(problem) }));
  }

  create(body: unknown) {
    if (this.playground.isReadOnly) throw new Refusal(403, "FORBIDDEN", "Forbidden.");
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
