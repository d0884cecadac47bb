/** The contents of a key's index file. They hold judgements, so only the release that wrote them reads them. */
import type { ProblemSnapshot } from "../../api/run-shape.ts";
import { VERSION } from "../../base/version.ts";
import type { Judgement } from "../../rules/acceptance.ts";
import type { CompleteRun } from "./run-index.ts";

/** Numbers each distinct value, so that it is written once. */
class Table<Value> {
  readonly values: Value[] = [];
  readonly #numbers = new Map<Value, number>();

  numberOf(value: Value): number {
    if (!this.#numbers.has(value)) this.#numbers.set(value, this.values.push(value) - 1);
    return this.#numbers.get(value) as number;
  }
}

export function pack(runs: readonly CompleteRun[]) {
  const policies = new Table<ProblemSnapshot["proofPolicy"]>();
  const problems = new Table<ProblemSnapshot>();
  return {
    release: VERSION,
    runs: runs.map(({ run, snapshots, results }) => {
      const judgements = new Table<Judgement>();
      return {
        run,
        problems: snapshots.map((snapshot) => problems.numberOf(snapshot)),
        results: results.map(
          ({ problemId, verdict, elapsedMs, judgement }) =>
            [problemId, verdict, elapsedMs, judgements.numberOf(judgement)] as const,
        ),
        judgements: judgements.values,
      };
    }),
    problems: problems.values.map((one) => ({ ...one, proofPolicy: policies.numberOf(one.proofPolicy) })),
    policies: policies.values,
  };
}

/** The cipher has shown that a gateway wrote the file, so its release is all there is to check. */
export function unpack(contents: unknown): CompleteRun[] {
  const file = contents as ReturnType<typeof pack>;
  if (file.release !== VERSION) return [];
  const snapshots = file.problems.map((one) => ({ ...one, proofPolicy: file.policies[one.proofPolicy] }));
  return file.runs.map(({ run, problems, results, judgements }) => ({
    run,
    snapshots: problems.map((number) => snapshots[number] as ProblemSnapshot),
    results: results.map(([problemId, verdict, elapsedMs, number], index) => {
      return { run, index, problemId, verdict, elapsedMs, judgement: judgements[number] as Judgement };
    }),
  }));
}
