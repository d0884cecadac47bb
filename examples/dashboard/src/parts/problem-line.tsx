import type { ReactNode } from "react";
import type { ResultFragment, SetProblemFragment } from "../generated/graphql.ts";

export type Equations = Omit<SetProblemFragment, "isSolved" | "__typename">;

export function factsOf({ verdict, judgeStatus, accepted, elapsedMs }: ResultFragment): string[] {
  return [
    (verdict === "TRUE" || verdict === "FALSE") && `claims ${verdict.toLowerCase()}`,
    judgeStatus !== null && !accepted && `judged ${judgeStatus}`,
    elapsedMs !== null && `${(elapsedMs / 1000).toFixed(1)} s`,
  ].filter((fact) => fact !== false);
}

export function Implication({ problem: { lhsText, rhsText } }: { problem: Equations }) {
  if (lhsText === null || rhsText === null) return null;
  return (
    <span className="implication">
      <code>{lhsText}</code> <span className="quiet">implies</span> <code>{rhsText}</code>
    </span>
  );
}

interface ProblemLineProps {
  problem: Equations;
  result: ResultFragment | undefined;
  children: ReactNode;
}

export function ProblemLine({ problem, result, children }: ProblemLineProps) {
  return (
    <li>
      <Implication problem={problem} />
      <p className="quiet">{[problem.problemId, ...(result ? factsOf(result) : [])].join(" · ")}</p>
      {result?.errorSnippet && <p className="quiet snippet">{result.errorSnippet}</p>}
      <p className="outcome">{children}</p>
    </li>
  );
}
