import { count } from "../format.ts";
import type { SolverCardFragment } from "../generated/graphql.ts";
import { Bar, Legend, type Part } from "../parts/bar.tsx";
import type { Rerun } from "../state/draft.ts";
import { ROUTES } from "../state/use-route.ts";

interface SolverCardProps {
  solver: SolverCardFragment;
  setId: string;
  /** Missing while the report is out of date, when it could offer problems that have been paid for. */
  rerun: Rerun | undefined;
}

export function SolverCard({ solver, setId, rerun }: SolverCardProps) {
  const { name, sha256, runs, coverage, summary } = solver;
  const [latest] = runs;
  if (!latest) return null;

  const parts: Part[] = coverage
    ? [
        ["accepted", coverage.accepted.length, "good"],
        ["rejected", coverage.failed.length, "bad"],
        ["with an error", coverage.errored.length, "warn"],
        ["unknown", coverage.unknown.length, "unknown"],
        ["under way", coverage.pending.length, "live"],
        ["untried", coverage.untried.length, "none"],
      ]
    : [];
  const offer = (text: string, label: string, problemIds: string[]) =>
    problemIds.length > 0 && (
      <button type="button" disabled={!rerun} onClick={() => rerun?.(latest, { label, problemIds })}>
        {text}
      </button>
    );

  return (
    <li>
      <div className="row wrap">
        <h3>
          <a className="solver-name" href={ROUTES.run(latest.id)}>
            {name}
          </a>{" "}
          <code className="quiet" title={sha256}>
            {sha256.slice(0, 8)}
          </code>
        </h3>
        <p className="quiet">
          {summary.acceptanceRate !== null &&
            `${Math.floor(summary.acceptanceRate * 100 + 1e-9)}% accepted · `}
          {count(runs.length, "Run")} · {count(solver.credits, "credit")}
        </p>
      </div>
      {coverage && (
        <>
          <Bar parts={parts} total={parts.reduce((sum, [, value]) => sum + value, 0)} />
          <div className="row wrap">
            <Legend parts={parts} />
            <div className="actions">
              {offer("Run the failures", `The failures of ${name} in ${setId}`, [
                ...coverage.failed,
                ...coverage.errored,
              ])}
              {offer("Run the untried", `What ${name} has not tried in ${setId}`, coverage.untried)}
            </div>
          </div>
        </>
      )}
    </li>
  );
}
