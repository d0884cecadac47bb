import { useState } from "react";
import { downloadCsv } from "../../csv.ts";
import { amount, clock, count, dateAndTime } from "../../format.ts";
import type { RunRowFragment } from "../../generated/graphql.ts";
import { Bar, Legend } from "../../parts/bar.tsx";
import { Failure, Loading } from "../../parts/notices.tsx";
import { outcomesOf, StatusBadge } from "../../parts/outcomes.tsx";
import type { Rerun } from "../../state/draft.ts";
import { useLag } from "../../state/lag.ts";
import { useRun } from "../../state/use-run.ts";
import { Comparison } from "./comparison.tsx";
import { Results } from "./results.tsx";

export function RunView({ id, runs, rerun }: { id: string; runs: RunRowFragment[]; rerun: Rerun }) {
  const { run, results, hasAllResults, live, more } = useRun(id);
  const [earlierId, setEarlierId] = useState("");
  // On a thin budget the gateway sends progress with every poll, and results less often.
  const row = runs.find((other) => other.id === id);
  const isBehind =
    run && row && !run.isFinished && row.progress.completedProblems > run.progress.completedProblems;
  useLag(isBehind ? live.readAt : undefined);
  if (!run) return live.errors ? <Failure what="The Run" answer={live} /> : <Loading what="the Run" />;

  const latest = isBehind ? row : run;
  const { progress } = latest;
  const { params, credits, unsolvedProblemIds: unsolved } = run;
  // A Run's own subscription ends five minutes after the Run, and the charge can settle later.
  const charged = credits.charged ?? row?.credits.charged ?? null;
  const earlier = runs.filter(
    (other) => Date.parse(other.createdAt) <= Date.parse(run.createdAt) && other.id !== id,
  );
  const compared = earlier.find((other) => other.id === earlierId);
  const facts = [id, clock(run.createdAt), run.track === "MARATHON" && "Marathon", ...params.allowedModels];
  const download = () =>
    downloadCsv(
      id,
      params.problems.flatMap((problem) => {
        const result = results.get(problem.problemId);
        return result ? { ...result, problem, run } : [];
      }),
    );

  return (
    <>
      <div className="row">
        <h2 className="title">{params.solverName}</h2>
        <StatusBadge run={latest} />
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
          {charged === null
            ? `${count(credits.chargeSoFar, "credit")} so far, of at most ${amount(credits.held)}`
            : `${count(charged, "credit")} charged`}
        </span>
      </p>
      <Bar parts={outcomesOf(latest)} total={progress.totalProblems} />
      <Legend parts={outcomesOf(latest)} />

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
        {hasAllResults && results.size > 0 && (
          <button type="button" onClick={download}>
            Download CSV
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
