import type { ReactNode } from "react";
import type { ImplicationFragment, ResultFragment } from "../generated/graphql.ts";

interface ProblemLineProps {
  problem: ImplicationFragment;
  result: ResultFragment | undefined;
  children: ReactNode;
}

export function ProblemLine({ problem, result, children }: ProblemLineProps) {
  const facts = [
    problem.problemId,
    (result?.verdict === "TRUE" || result?.verdict === "FALSE") && `claims ${result.verdict.toLowerCase()}`,
    result?.elapsedMs != null && `${(result.elapsedMs / 1000).toFixed(1)} s`,
  ];
  return (
    <li>
      <p className="implication">
        <code>{problem.lhsText}</code> <span className="quiet">implies</span> <code>{problem.rhsText}</code>
      </p>
      <p className="quiet">{facts.filter(Boolean).join(" · ")}</p>
      {result?.errorSnippet && <p className="quiet snippet">{result.errorSnippet}</p>}
      <p className="outcome">{children}</p>
    </li>
  );
}
