import { useState } from "react";
import { amount, clock, count, dateAndTime } from "../format.ts";
import type { RunRowFragment } from "../generated/graphql.ts";
import { Bar, Legend } from "../parts/bar.tsx";
import { Failure, Loading } from "../parts/notices.tsx";
import { outcomesOf, StatusBadge } from "../parts/outcomes.tsx";
import type { Rerun } from "../state/draft.ts";
import { useRun } from "../state/use-run.ts";
import { Comparison } from "./comparison.tsx";
import { Results } from "./results.tsx";

export function RunView({ id, runs, rerun }: { id: string; runs: RunRowFragment[]; rerun: Rerun }) {
  const { run, results, hasAllResults, live, more } = useRun(id);
  const [earlierId, setEarlierId] = useState("");
  if (!run) return live.errors ? <Failure what="The Run" answer={live} /> : <Loading what="the Run" />;

  const { params, progress, credits, unsolvedProblemIds: unsolved } = run;
  const earlier = runs.filter(
    (other) => Date.parse(other.createdAt) <= Date.parse(run.createdAt) && other.id !== id,
  );
  const compared = earlier.find((other) => other.id === earlierId);
  const facts = [id, clock(run.createdAt), run.track === "MARATHON" && "Marathon", ...params.allowedModels];
  return (
    <>
      <div className="row">
        <h2 className="title">{params.solverName}</h2>
        <StatusBadge run={run} />
      </div>
      <p className="quiet">
        {facts.filter(Boolean).join(" · ")} ·{" "}
        <span title={params.solverSha256}>solver {params.solverSha256.slice(0, 8)}</span>
      </p>
      <Failure what={live.staleSince ? "The Run's latest state" : "The results"} answer={live} />
      <Failure what="Some results" answer={more} />
      {run.failure && <p className="notice bad">{run.failure.message}</p>}

      <p className="row progress">
        <strong>
          {progress.completedProblems} of {count(progress.totalProblems, "problem")}
        </strong>
        <span>
          {credits.charged === null
            ? `${count(credits.chargeSoFar, "credit")} so far, of at most ${amount(credits.held)}`
            : `${count(credits.charged, "credit")} charged`}
        </span>
      </p>
      <Bar parts={outcomesOf(run)} total={progress.totalProblems} />
      <Legend parts={outcomesOf(run)} />

      <div className="actions">
        {unsolved && unsolved.length > 0 && (
          <button
            type="button"
            className="primary"
            onClick={() =>
              rerun(run, { label: `The failures of ${params.solverName}`, problemIds: unsolved })
            }
          >
            Run the failures
          </button>
        )}
        {earlier.length > 0 && (
          <select
            aria-label="Compare with"
            value={earlierId}
            onChange={(event) => setEarlierId(event.target.value)}
          >
            <option value="">{earlierId ? "Stop comparing" : "Compare with…"}</option>
            {earlier.map((other) => (
              <option key={other.id} value={other.id}>
                {dateAndTime(other.createdAt, "2-digit")} · {other.params.solverSha256.slice(0, 8)} ·{" "}
                {other.params.solverName}
              </option>
            ))}
          </select>
        )}
      </div>
      {compared ? (
        <Comparison run={run} earlier={compared} />
      ) : (
        <Results run={run} results={results} hasAllResults={hasAllResults} />
      )}
    </>
  );
}
