import { useState } from "react";
import { count } from "../format.ts";
import type { ResultFragment, RunDetailFragment } from "../generated/graphql.ts";
import { Choices } from "../parts/choices.tsx";
import { AcceptanceBadge } from "../parts/outcomes.tsx";
import { ProblemLine } from "../parts/problem-line.tsx";

interface ResultsProps {
  run: RunDetailFragment;
  results: ReadonlyMap<string, ResultFragment>;
  hasAllResults: boolean;
}

export function Results({ run, results, hasAllResults }: ResultsProps) {
  const [filter, setFilter] = useState<"all" | "failures" | "unknown">("all");

  const all = run.params.problems.map((problem) => {
    const result = results.get(problem.problemId);
    // The API may list a problem that it is still working on.
    const isUnderWay = !run.isFinished && result?.verdict === null && result.accepted === null;
    return { problem, result: isUnderWay ? undefined : result };
  });
  const lines = {
    all,
    failures: all.filter(({ result }) =>
      result ? result.accepted === false : run.isFinished && hasAllResults,
    ),
    unknown: all.filter(({ result }) => result?.accepted === null),
  };
  const missing = !hasAllResults ? "Not read" : run.isFinished ? "Not reached" : "Waiting";
  const isCountSure = hasAllResults && lines.unknown.length === 0;

  const options: [typeof filter, string][] = [
    ["all", `All ${all.length}`],
    [
      "failures",
      isCountSure ? `Failures ${lines.failures.length}` : `Known failures ${lines.failures.length}`,
    ],
  ];
  if (lines.unknown.length > 0 || filter === "unknown")
    options.push(["unknown", `Unknown ${lines.unknown.length}`]);

  return (
    <>
      <Choices label="Show" options={options} value={filter} onChange={setFilter} />
      {lines.unknown.length > 0 && (
        <p className="notice unknown">
          For {count(lines.unknown.length, "result")}, the API's answer doesn't show whether the judge
          accepted the proof, so the failures can't all be picked out. The totals above are the judge's own.
        </p>
      )}
      <ol className="problems" aria-label="Results">
        {lines[filter].map(({ problem, result }) => (
          <ProblemLine key={problem.problemId} problem={problem} result={result}>
            {result ? <AcceptanceBadge result={result} /> : <span className="quiet">{missing}</span>}
          </ProblemLine>
        ))}
      </ol>
      {lines[filter].length === 0 && <p className="quiet empty">None{run.isFinished ? "." : " so far."}</p>}
    </>
  );
}
