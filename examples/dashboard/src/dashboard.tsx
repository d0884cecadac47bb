import { useRef, useState } from "react";
import { useQuery, useSubscription } from "urql";
import { Gauges } from "./gauges.tsx";
import { HistoryDocument, LiveUsageDocument } from "./generated/graphql.ts";
import { NewRun } from "./new-run.tsx";
import { Failure, Loading, Outcomes, StatusBadge, timeUntil } from "./parts.tsx";
import { RunView } from "./run-view.tsx";

export function Dashboard() {
  const [live, resubscribe] = useSubscription({ query: LiveUsageDocument });
  const [after, setAfter] = useState<string | null>(null);
  const [history, reload] = useQuery({ query: HistoryDocument, variables: { after } });
  const [chosen, setChosen] = useState<string | null>();
  const detail = useRef<HTMLElement>(null);

  const usage = live.data?.usageUpdated;
  const page = history.data?.runs;
  const runs = page?.edges.flatMap(({ node }) => node ?? []) ?? [];
  // Null is the form; before any choice, the latest Run shows.
  const shown = chosen === undefined ? runs[0]?.id : chosen;
  const refresh = () => reload({ requestPolicy: "network-only" });
  const show = (id: string | null) => {
    setChosen(id);
    detail.current?.focus();
  };

  return (
    <main>
      <section className="gauges" aria-label="Allowance">
        {usage ? <Gauges usage={usage} /> : !live.error && <Loading what="your allowance" />}
        <Failure error={live.error} retry={resubscribe} />
      </section>

      <section className="card history" aria-labelledby="history">
        <div className="row">
          <h2 id="history">History</h2>
          <button type="button" className="primary" onClick={() => show(null)}>
            New Run
          </button>
        </div>
        <Failure error={history.error} retry={refresh} />
        {!page && history.fetching && <Loading what="your Runs" />}
        {page?.edges.length === 0 && <p className="quiet">No Runs yet.</p>}
        <ul>
          {runs.map((run) => (
            <li key={run.id}>
              <button type="button" aria-current={run.id === shown} onClick={() => show(run.id)}>
                <span className="row">
                  <strong>{run.params.solverName}</strong>
                  <StatusBadge run={run} />
                </span>
                <Outcomes run={run} />
                <span className="row quiet">
                  <span>
                    {run.summary.accepted} of {run.progress.totalProblems} accepted
                  </span>
                  <span>{timeUntil(run.createdAt)}</span>
                </span>
              </button>
            </li>
          ))}
        </ul>
        {page?.pageInfo.hasNextPage && (
          <button type="button" disabled={history.fetching} onClick={() => setAfter(page.pageInfo.endCursor)}>
            Older Runs
          </button>
        )}
      </section>

      <section className="card detail" ref={detail} tabIndex={-1} aria-label="Details">
        {shown && <RunView key={shown} id={shown} />}
        {shown === undefined && <p className="quiet">A Run's progress and results will show here.</p>}
        {shown === null && (
          <NewRun
            latestModels={runs[0]?.params.allowedModels ?? []}
            available={usage?.credits.available}
            onCreated={show}
            onDoubt={refresh}
          />
        )}
      </section>
    </main>
  );
}
