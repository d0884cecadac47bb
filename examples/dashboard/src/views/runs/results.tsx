import { useState } from "react";
import { count } from "../../format.ts";
import type { ResultFragment, RunDetailFragment } from "../../generated/graphql.ts";
import { Choices } from "../../parts/choices.tsx";
import { Badge, OutcomeBadge } from "../../parts/outcomes.tsx";
import { ProblemLine } from "../../parts/problem-line.tsx";

interface ResultsProps {
  run: RunDetailFragment;
  results: ReadonlyMap<string, ResultFragment>;
  hasAllResults: boolean;
}

export function Results({ run, results, hasAllResults }: ResultsProps) {
  const [filter, setFilter] = useState<"all" | "failures" | "unknown">("all");

  // What a problem with no result means. If the API sent fewer than the Run completed, it may have been accepted.
  let missing = results.size < run.progress.completedProblems ? "Unknown" : "Not reached";
  if (!run.isFinished) missing = "Waiting";
  if (!hasAllResults) missing = "Not read";

  const all = run.params.problems.map((problem) => {
    const result = results.get(problem.problemId);
    // The API may list a problem that it is still working on.
    const isUnderWay = !run.isFinished && result?.verdict === null && result.accepted === null;
    return { problem, result: isUnderWay ? undefined : result };
  });
  const lines = {
    all,
    failures: all.filter(({ result }) => (result ? result.accepted === false : missing === "Not reached")),
    unknown: all.filter(({ result }) => (result ? result.accepted === null : missing === "Unknown")),
  };

  const options: [typeof filter, string][] = [
    ["all", `All ${all.length}`],
    ["failures", `${lines.unknown.length > 0 ? "Known failures" : "Failures"} ${lines.failures.length}`],
  ];
  if (lines.unknown.length > 0 || filter === "unknown")
    options.push(["unknown", `Unknown ${lines.unknown.length}`]);
  const shown = lines[hasAllResults ? filter : "all"];

  return (
    <>
      {hasAllResults && <Choices label="Show" options={options} value={filter} onChange={setFilter} />}
      {lines.unknown.length > 0 && (
        <p className="notice unknown">
          For {count(lines.unknown.length, "problem")}, the API's answer doesn't show whether the judge
          accepted the proof, so the failures can't all be picked out. The totals above are the judge's own.
        </p>
      )}
      <ol className="problems" aria-label="Results">
        {shown.map(({ problem, result }) => (
          <ProblemLine key={problem.problemId} problem={problem} result={result}>
            {result ? (
              <OutcomeBadge result={result} />
            ) : missing === "Unknown" ? (
              <Badge label={missing} tone="unknown" />
            ) : (
              <span className="quiet">{missing}</span>
            )}
          </ProblemLine>
        ))}
      </ol>
      {shown.length === 0 && <p className="quiet empty">None{run.isFinished ? "." : " so far."}</p>}
    </>
  );
}
