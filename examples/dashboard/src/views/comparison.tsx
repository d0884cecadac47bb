import { useState } from "react";
import { count } from "../format.ts";
import { type Change, LiveComparisonDocument, type RunDetailFragment } from "../generated/graphql.ts";
import { Choices } from "../parts/choices.tsx";
import { Failure, Loading } from "../parts/notices.tsx";
import { AcceptanceBadge } from "../parts/outcomes.tsx";
import { ProblemLine } from "../parts/problem-line.tsx";
import { useAnswer } from "../state/use-answer.ts";

const CHANGES: [Change, string][] = [
  ["FIXED", "Fixed"],
  ["BROKEN", "Broken"],
  ["UNKNOWN", "Unknown"],
  ["UNCHANGED", "Unchanged"],
];

export function Comparison({ run, earlierId }: { run: RunDetailFragment; earlierId: string }) {
  const [chosen, setChosen] = useState<Change>();
  const answer = useAnswer(LiveComparisonDocument, { id: run.id, earlierId });
  const changes = answer.data?.runUpdated.comparedWith;
  if (answer.errors) return <Failure what="The comparison" answer={answer} />;
  if (!changes) return <Loading what="the comparison" />;
  if (changes.length === 0) return <p className="quiet empty">No problem has a result in both Runs.</p>;

  const ofKind = (kind: Change) => changes.filter(({ change }) => change === kind);
  const shown = chosen ?? CHANGES.find(([kind]) => ofKind(kind).length > 0)?.[0] ?? "FIXED";
  const problems = new Map(run.params.problems.map((problem) => [problem.problemId, problem]));
  return (
    <>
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
            <AcceptanceBadge result={before} /> <span className="quiet">→</span>{" "}
            <AcceptanceBadge result={after} />
          </ProblemLine>
        ))}
      </ol>
      {ofKind(shown).length === 0 && <p className="quiet empty">None.</p>}
    </>
  );
}
