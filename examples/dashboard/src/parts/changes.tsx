import { useState } from "react";
import { count } from "../format.ts";
import type { Change, ChangedFragment } from "../generated/graphql.ts";
import { Choices } from "./choices.tsx";
import { OutcomeBadge } from "./outcomes.tsx";
import { type Equations, ProblemLine } from "./problem-line.tsx";

const KINDS: [Change, string][] = [
  ["FIXED", "Fixed"],
  ["BROKEN", "Broken"],
  ["RECOVERED", "Recovered"],
  ["ERRORED", "Errored"],
  ["UNKNOWN", "Unknown"],
  ["UNCHANGED", "Unchanged"],
];

/** A comparison of two Runs or two solvers, on those of `problems` that both have a result for. */
export function Changes({ changes, problems }: { changes: ChangedFragment[]; problems: Equations[] }) {
  const [chosen, setChosen] = useState<Change>();
  const changeById = new Map(changes.map((change) => [change.problemId, change]));
  const lines = problems.flatMap((problem) => {
    const change = changeById.get(problem.problemId);
    return change ? { problem, ...change } : [];
  });
  if (lines.length === 0) return <p className="quiet empty">No problem has a result in both.</p>;

  const ofKind = (kind: Change) => lines.filter(({ change }) => change === kind);
  const shown = chosen ?? KINDS.find(([kind]) => ofKind(kind).length > 0)?.[0] ?? "FIXED";
  // Fixed and Broken show even at zero, since that is the answer that people look for.
  const kinds = KINDS.filter(([kind], index) => index < 2 || kind === shown || ofKind(kind).length > 0);
  return (
    <>
      <Choices
        label="Show"
        options={kinds.map(([kind, text]) => [kind, `${text} ${ofKind(kind).length}`])}
        value={shown}
        onChange={setChosen}
      />
      <p className="quiet">
        Both have a result for {count(lines.length, "problem")}.
        {(shown === "ERRORED" || shown === "RECOVERED") &&
          " An error may be the solver's crash or the platform's outage."}
      </p>
      <ol className="problems" aria-label="Changes">
        {ofKind(shown).map(({ problem, before, after }) => (
          <ProblemLine key={problem.problemId} problem={problem} result={after}>
            <OutcomeBadge result={before} /> <span className="quiet">→</span> <OutcomeBadge result={after} />
          </ProblemLine>
        ))}
      </ol>
      {ofKind(shown).length === 0 && <p className="quiet empty">None.</p>}
    </>
  );
}
