import { useState } from "react";
import { type SetProblemFragment, SolverComparisonDocument } from "../../generated/graphql.ts";
import { Changes } from "../../parts/changes.tsx";
import { Failure, Loading } from "../../parts/notices.tsx";
import type { Rerun } from "../../state/draft.ts";
import { useAnswer } from "../../state/use-answer.ts";
import type { Ranked } from "./ranking.ts";
import { SolverRow } from "./solver-row.tsx";

interface SolversProps {
  setId: string;
  problems: SetProblemFragment[];
  solvers: Ranked[];
  readAt: number | undefined;
  rerun: Rerun;
}

/** The ranking or, once two solvers are chosen, their comparison. */
export function Solvers({ setId, problems, solvers, readAt, rerun }: SolversProps) {
  const [chosenId, setChosenId] = useState<string>();
  const [beforeId, setBeforeId] = useState("");
  const scored = solvers.filter(({ score }) => score.problems > 0);
  const after = scored.find(({ solverId }) => solverId === chosenId) ?? scored[0];
  const others = scored.filter((solver) => solver !== after);
  const before = others.find(({ solverId }) => solverId === beforeId);

  const pair = after && before ? { afterId: after.solverId, beforeId } : null;
  const comparison = useAnswer(SolverComparisonDocument, pair, { version: readAt });
  const changes = comparison.data?.solvers?.solver?.comparedWith;

  if (solvers.length === 0) return <p className="quiet empty">No solver has been run yet.</p>;
  return (
    <>
      {after && others.length > 0 && (
        <div className="actions">
          <label>
            Compare
            <select value={after.solverId} onChange={(event) => setChosenId(event.target.value)}>
              {scored.map(optionFor)}
            </select>
          </label>
          <label>
            with
            <select value={before?.solverId ?? ""} onChange={(event) => setBeforeId(event.target.value)}>
              <option value="">{before ? "Stop comparing" : "another solver…"}</option>
              {others.map(optionFor)}
            </select>
          </label>
        </div>
      )}
      <ol className="solvers" aria-label="Ranking">
        {solvers.map(
          (solver, index) =>
            (!before || solver === before || solver === after) && (
              <SolverRow key={solver.solverId} solver={solver} rank={index + 1} setId={setId} rerun={rerun} />
            ),
        )}
      </ol>
      {after && before && (
        <h3>
          From {before.name} <code className="quiet">{before.tag}</code> to {after.name}{" "}
          <code className="quiet">{after.tag}</code>
        </h3>
      )}
      <Failure what="The comparison" answer={comparison} />
      {changes ? (
        <Changes changes={changes} problems={problems} />
      ) : (
        comparison.isLoading && <Loading what="the comparison" />
      )}
    </>
  );
}

function optionFor({ solverId, name, tag }: Ranked) {
  return (
    <option key={solverId} value={solverId}>
      {name} · {tag}
    </option>
  );
}
