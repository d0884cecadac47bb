/** The contents of the archive's files, as docs/archive.md describes them. Every later release must read them. */
import { z } from "zod";
import { type ResultRow, resultRow } from "../../api/lists.ts";
import { type Run, runFrom } from "../../api/run.ts";
import { type ProblemSnapshot, problemSnapshot, summaryShape } from "../../api/run-shape.ts";
import type { RunList } from "../../rules/run-list.ts";

export interface StoredRun {
  run: Run;
  problemIds: string[];
  /** Files that 0.2.0 wrote have none. */
  problems?: ProblemSnapshot[];
  results?: ResultRow[];
  resultsReadAt?: number;
}

export interface StoredList extends RunList {
  /** The Runs that were not final when they were last read. The next question reads them beside its first page. */
  active?: { runId: string; hasResults: boolean }[];
}

// In the API's own terms, so that a release that learns a new status or field reads old files the better for it.
const runFile = z.compile(
  z.object({
    run: summaryShape,
    problemIds: z.array(z.string()),
    problems: z.array(problemSnapshot.extend({ proofPolicy: z.int() })).optional(),
    proofPolicies: z.array(problemSnapshot.shape.proofPolicy).default([]),
    results: z.array(resultRow).optional(),
    resultsReadAt: z.number().optional(),
  }),
);

export const listFile = z.object({
  ids: z.array(z.string()),
  isComplete: z.boolean(),
  lastPageCursor: z.string().optional(),
  active: z.array(z.object({ runId: z.string(), hasResults: z.boolean() })).optional(),
});

export function toRunFile({ run: { askedId, rawStatus, ...run }, problems, results, ...rest }: StoredRun) {
  // Nearly every problem has the same 1 KB policy.
  const proofPolicies = [...new Set(problems?.map(({ proofPolicy }) => proofPolicy))];
  return {
    ...rest,
    run: { ...run, status: rawStatus },
    problems: problems?.map((problem) => ({
      ...problem,
      proofPolicy: proofPolicies.indexOf(problem.proofPolicy),
    })),
    proofPolicies,
    results: results?.map(({ record }) => record),
  };
}

export function fromRunFile(runId: string, contents: unknown): StoredRun {
  const { run, problemIds, problems, proofPolicies, results, resultsReadAt } = runFile.parse(contents);
  const policyAt = (index: number) => proofPolicies[index] as ProblemSnapshot["proofPolicy"];
  return {
    problemIds,
    results,
    resultsReadAt,
    run: runFrom(run, runId),
    problems: problems?.map((problem) =>
      Object.assign(problem, { proofPolicy: policyAt(problem.proofPolicy) }),
    ),
  };
}
