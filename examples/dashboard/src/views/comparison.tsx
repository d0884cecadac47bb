import { useState } from "react";
import { count } from "../format.ts";
import {
  type Change,
  LiveComparisonDocument,
  type RunDetailFragment,
  type RunRowFragment,
} from "../generated/graphql.ts";
import { Choices } from "../parts/choices.tsx";
import { Failure, Loading, Snapshot } from "../parts/notices.tsx";
import { OutcomeBadge } from "../parts/outcomes.tsx";
import { ProblemLine } from "../parts/problem-line.tsx";
import { useAnswer } from "../state/use-answer.ts";

const CHANGES: [Change, string][] = [
  ["FIXED", "Fixed"],
  ["BROKEN", "Broken"],
  ["UNKNOWN", "Unknown"],
  ["UNCHANGED", "Unchanged"],
];

export function Comparison({ run, earlier }: { run: RunDetailFragment; earlier: RunRowFragment }) {
  const [chosen, setChosen] = useState<Change>();
  // The subscription follows only this Run, so the comparison is read again when the other one ends.
  const answer = useAnswer(
    LiveComparisonDocument,
    { id: run.id, earlierId: earlier.id },
    { version: earlier.isFinished },
  );
  const changes = answer.data?.runUpdated.comparedWith;
  if (answer.errors) return <Failure what="The comparison" answer={answer} />;
  if (!changes) return <Loading what="the comparison" />;

  const ofKind = (kind: Change) => changes.filter(({ change }) => change === kind);
  const shown = chosen ?? CHANGES.find(([kind]) => ofKind(kind).length > 0)?.[0] ?? "FIXED";
  const problems = new Map(run.params.problems.map((problem) => [problem.problemId, problem]));
  return (
    <>
      {!earlier.isFinished && <Snapshot answer={answer} reason="The other Run is still active." />}
      <Choices
        label="Show"
        options={CHANGES.map(([kind, text]) => [kind, `${text} ${ofKind(kind).length}`])}
        value={shown}
        onChange={setChosen}
      />
      <p className="quiet">Both Runs have a result for {count(changes.length, "problem")}.</p>
      <ol className="problems" aria-label="Changes">
        {ofKind(shown).map(({ problemId, before, after }) => (
          <ProblemLine
            key={problemId}
            problem={problems.get(problemId) ?? { problemId, lhsText: "?", rhsText: "?" }}
            result={after}
          >
            <OutcomeBadge result={before} /> <span className="quiet">→</span> <OutcomeBadge result={after} />
          </ProblemLine>
        ))}
      </ol>
      {ofKind(shown).length === 0 && <p className="quiet empty">None.</p>}
    </>
  );
}
