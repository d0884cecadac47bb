import { amount, count } from "../../format.ts";
import { Bar, Legend, type Part } from "../../parts/bar.tsx";
import type { Rerun } from "../../state/draft.ts";
import { ROUTES } from "../../state/use-route.ts";
import { type Ranked, STANDINGS } from "./ranking.ts";

interface SolverRowProps {
  solver: Ranked;
  rank: number;
  setId: string;
  rerun: Rerun;
}

export function SolverRow({ solver, rank, setId, rerun }: SolverRowProps) {
  const { name, sha256, sizeBytes, allowedModels, runs, coverage, score } = solver;
  const id = runs[0]?.id ?? "";
  const params = { solverName: name, solverSha256: sha256, solverSizeBytes: sizeBytes, allowedModels };
  const parts = STANDINGS.map(([standing, label, tone]): Part => [label, coverage[standing].length, tone]);
  const percent = `${Math.floor((100 * score.accepted) / score.problems)}%`;
  const rate = coverage.unknown.length > 0 ? `at least ${percent}` : percent;

  const offer = (text: string, label: string, problemIds: string[]) =>
    problemIds.length > 0 && (
      <button type="button" onClick={() => rerun({ id, params }, { label, problemIds })}>
        {text}
      </button>
    );

  return (
    <li>
      <p className="rank quiet">{score.problems > 0 ? rank : "–"}</p>
      <div>
        <h3>
          <a href={ROUTES.run(id)}>{name}</a>{" "}
          <code className="quiet" title={sha256}>
            {sha256.slice(0, 8)}
          </code>
        </h3>
        <p className="quiet">{solver.setup}</p>
        <p className="quiet">
          {count(runs.length, "Run")} and {count(solver.credits, "credit")} in all
        </p>
      </div>
      <div className="score">
        <div className="row wrap">
          {score.problems === 0 ? (
            <p className="quiet">No result on {setId} yet</p>
          ) : (
            <p className="figure">
              {amount(score.accepted)}
              <small>
                {" "}
                of {amount(score.problems)} accepted · {rate} · {count(score.attempts, "attempt")}
              </small>
            </p>
          )}
          {/* Only Solo Runs can be created here, and one would count for another solver than a Marathon's. */}
          {solver.track === "SOLO" && (
            <div className="actions">
              {offer("Run the failures", `The failures of ${name} in ${setId}`, [
                ...coverage.failed,
                ...coverage.errored,
              ])}
              {offer("Run the untried", `What ${name} has not tried in ${setId}`, coverage.untried)}
            </div>
          )}
        </div>
        <Bar parts={parts} total={parts.reduce((sum, [, value]) => sum + value, 0)} />
        <Legend parts={parts} />
      </div>
    </li>
  );
}
