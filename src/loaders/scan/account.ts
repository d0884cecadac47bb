import type { Run } from "../../api/run.ts";
import type { Need } from "../../limits/field-cost.ts";
import { LIMITS, limitExceeded } from "../../limits/limits.ts";
import type { RunAttempts } from "../../rules/attempts.ts";
import type { RunResult } from "../../rules/run-result.ts";
import { solvedProblems } from "../../rules/unsolved.ts";
import { batchLoaderOf } from "../loader-of.ts";
import { type ArchiveStatus, archiveStatus } from "./cost.ts";
import { type NewestRuns, newestRuns, type Span } from "./newest-runs.ts";
import { mayHaveSolved, readAttempts } from "./read-results.ts";
import { Scan, type ScanTools } from "./scan.ts";

const FOR_OUTCOMES: ReadonlySet<Need> = new Set(["problemIds", "outcomes"]);

/** Questions about the whole account. They cost one call, and more only for what the archive lacks. */
export class Account {
  readonly #scan: Scan;
  /** Several fields and their head starts ask for the same. */
  readonly #allRuns = new Map<string, Promise<Run[]>>();
  /** A solver's score and its coverage ask for the same. */
  readonly #outcomes = new WeakMap<readonly Run[], Map<unknown, Promise<RunAttempts[]>>>();

  readonly #solved = batchLoaderOf(async (problemIds: readonly string[]) => {
    const runs = (await this.allRuns()).filter(mayHaveSolved);
    const solved = solvedProblems(await this.outcomes(runs, new Set(problemIds)));
    return problemIds.map((id) => (solved.has(id) ? solved.get(id) : false) ?? null);
  });

  readonly #resultsByProblem = batchLoaderOf(async (problemIds: readonly string[]) => {
    const found = new Map(problemIds.map((id): [string, RunResult[]] => [id, []]));
    for (const { attempts } of await this.results(await this.allRuns(), new Set(problemIds)))
      for (const result of attempts) found.get(result.problemId)?.push(result);
    return [...found.values()];
  });

  constructor(tools: ScanTools) {
    this.#scan = new Scan(tools);
  }

  /** How much of the history the archive holds. */
  status(): Promise<ArchiveStatus> {
    return archiveStatus(this.#scan);
  }

  /** It fails rather than leave a Run out. */
  newestRuns(span: Span, needs: ReadonlySet<Need>): Promise<NewestRuns> {
    return newestRuns(this.#scan, span, needs);
  }

  /** Every Run, newest first, or every one from `since` on. */
  allRuns(since?: number, needs: Iterable<Need> = []): Promise<readonly Run[]> {
    const parts = [...needs].filter((need) => need === "problems");
    const name = `${since} ${parts}`;
    const runs = this.#allRuns.get(name) ?? this.#readAllRuns(since, parts);
    this.#allRuns.set(name, runs);
    return runs;
  }

  async #readAllRuns(since: number | undefined, parts: Need[]): Promise<Run[]> {
    const span = { count: LIMITS.reportRuns, since };
    const { runs, hasOlderRuns } = await this.newestRuns(span, new Set([...FOR_OUTCOMES, ...parts]));
    if (hasOlderRuns)
      throw limitExceeded(`A question may cover ${LIMITS.reportRuns} Runs, and you have more.`);
    return runs;
  }

  /** The results of those of these Runs that have any of `problemIds`. */
  results(runs: readonly Run[], problemIds?: ReadonlySet<string>): Promise<RunAttempts<RunResult>[]> {
    return readAttempts(this.#scan, runs, problemIds, false) as Promise<RunAttempts<RunResult>[]>;
  }

  /** As `results`, but only what became of each problem, which a Run's summary often tells at no call. */
  outcomes(runs: readonly Run[], problemIds?: ReadonlySet<string>): Promise<RunAttempts[]> {
    const bySet = this.#outcomes.get(runs) ?? new Map();
    this.#outcomes.set(runs, bySet);
    if (!bySet.has(problemIds)) bySet.set(problemIds, readAttempts(this.#scan, runs, problemIds, true));
    return bySet.get(problemIds);
  }

  /** Null if no result is known to be accepted and one is in doubt. */
  isSolved(problemId: string): Promise<boolean | null> {
    return this.#solved.load(problemId);
  }

  /** Newest first. */
  resultsFor(problemId: string): Promise<RunResult[]> {
    return this.#resultsByProblem.load(problemId);
  }
}
