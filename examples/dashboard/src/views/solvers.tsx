import { useState } from "react";
import { amount, clock, count } from "../format.ts";
import { type RunRowFragment, SolversDocument } from "../generated/graphql.ts";
import { Failure, Loading } from "../parts/notices.tsx";
import { SetOptions } from "../parts/set-options.tsx";
import type { Edit, Rerun } from "../state/draft.ts";
import { useAnswer } from "../state/use-answer.ts";
import { SolverCard } from "./solver-card.tsx";

/** Each Run that the gateway has never seen costs an API call, so the user decides when to read further. */
const DEPTHS = [50, 200, 1000];

interface SolversProps {
  setId: string;
  edit: Edit;
  runs: RunRowFragment[];
  rerun: Rerun;
}

export function Solvers({ setId, edit, runs, rerun }: SolversProps) {
  const [depth, setDepth] = useState(50);
  const [since, setSince] = useState("");
  const [readAt, setReadAt] = useState(0);
  const answer = useAnswer(
    SolversDocument,
    { runs: depth, since: since || null, setId },
    { onData: () => setReadAt(Date.now()) },
  );
  const report = answer.data?.solvers;
  const deeper = DEPTHS.find((more) => more > depth);

  const wasFinished = new Map(
    report?.solvers.flatMap(({ runs }) => runs.map((run) => [run.id, run.isFinished])),
  );
  const hasNewRun = runs[0] && !wasFinished.has(runs[0].id) && runs[0].createdAt >= since;
  const isOutdated =
    hasNewRun || runs.some(({ id, isFinished }) => isFinished && wasFinished.get(id) === false);
  // With older Runs left out, each coverage is an error that the notice below explains better.
  const errors = report?.hasOlderRuns && !answer.staleSince ? undefined : answer.errors;

  return (
    <>
      <div className="row wrap">
        <h2 className="title">Solvers</h2>
        <div className="actions">
          <label>
            Coverage of
            <select value={setId} onChange={(event) => edit({ setId: event.target.value })}>
              <SetOptions chosen={setId} />
            </select>
          </label>
          <label>
            Since
            <input
              type="date"
              min="2000-01-01"
              max="9999-12-31"
              // A year is 0002, 0020 and 0202 on its way to being typed, and each would be a report.
              onChange={({ target }) => target.validity.valid && setSince(target.value)}
            />
          </label>
        </div>
      </div>
      <Failure what="The report" answer={{ ...answer, errors }} />
      {!report && !errors && <Loading what="your Runs, by solver" />}
      {report && (
        <p className="quiet">
          {count(report.runCount, "Run")}
          {since && ` since ${since} (UTC)`}, grouped by the exact bytes of their solver, as of{" "}
          {clock(readAt)}.{since && " A problem that was run only before that day counts as untried."}
        </p>
      )}
      {report && isOutdated && (
        <div className="notice warn" role="status">
          <p>A Run has begun or ended since this report.</p>
          <button type="button" onClick={answer.retry}>
            {answer.isLoading ? "Updating…" : "Update"}
          </button>
        </div>
      )}
      {report?.hasOlderRuns && (
        <div className="notice warn" role="status">
          <p>
            <strong>You have older Runs, so coverage can't be told yet.</strong> Choose a day to count from
            {deeper && ", or read further, at about two API calls for each Run not read before"}.
          </p>
          {deeper && (
            <button type="button" onClick={() => setDepth(deeper)}>
              Read up to {amount(deeper)} Runs
            </button>
          )}
        </div>
      )}
      <ul className="solvers">
        {report?.solvers.map((solver) => (
          <SolverCard
            key={solver.sha256}
            solver={solver}
            setId={setId}
            rerun={isOutdated ? undefined : rerun}
          />
        ))}
      </ul>
    </>
  );
}
