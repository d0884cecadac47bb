import { useEffect, useReducer, useRef, useState } from "react";
import { LiveUsageDocument } from "../generated/graphql.ts";
import { sentenceOf } from "../parts/notices.tsx";
import { useAnswer } from "../state/use-answer.ts";
import { useArchive } from "../state/use-archive.ts";
import { useDraft } from "../state/use-draft.ts";
import { useHistory } from "../state/use-history.ts";
import { ROUTES, useRoute, VIEWS } from "../state/use-route.ts";
import { Campaign } from "./campaign/campaign.tsx";
import { Freshness } from "./freshness.tsx";
import { CreationNotice } from "./new-run/creation-notice.tsx";
import { NewRun } from "./new-run/new-run.tsx";
import { Gauges } from "./runs/gauges.tsx";
import { HistoryList } from "./runs/history-list.tsx";
import { RunView } from "./runs/run-view.tsx";

/** Holds what must outlive a view: the usage, the history, the archive's sync, and the draft. */
export function Dashboard() {
  const { route, view, runId } = useRoute();
  const isCampaign = view === "Problems" || view === "Solvers";
  const liveUsage = useAnswer(LiveUsageDocument, {});
  const usage = liveUsage.data?.usageUpdated;
  const blockers = usage?.preflight?.obstacles.filter(({ code }) => code === "BLOCKED") ?? [];
  const history = useHistory();
  const { draft, edit, clear, creation, rerun } = useDraft(usage?.preflight?.maxProblems, history.expect);
  const archive = useArchive(isCampaign || (view === "New Run" && !!draft.solver));

  // Until a Run is chosen, the latest shows. One that is created elsewhere doesn't take its place.
  const [firstId, setFirstId] = useState<string>();
  const first = history.runs.find(({ id }) => id === firstId) ?? history.runs[0];
  if (first?.id !== firstId) setFirstId(first?.id);
  const shownId = view === "Runs" ? (runId ?? firstId) : undefined;

  const detail = useRef<HTMLElement>(null);
  useEffect(() => {
    if (route === ROUTES.history) return;
    detail.current?.focus({ preventScroll: true });
    if ((detail.current?.getBoundingClientRect().top ?? 0) < 0) scrollTo(0, 0);
  }, [route]);

  // Keeps "5 min. ago" true while nothing else happens.
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 15_000);
    return () => clearInterval(timer);
  }, []);

  return (
    <main
      className={`dashboard ${route === ROUTES.history ? "at-history" : isCampaign ? "at-campaign" : ""}`}
    >
      <nav>
        {VIEWS.map(([name, href]) => (
          <a key={name} href={href} aria-current={name === view}>
            {name}
          </a>
        ))}
      </nav>
      <Freshness streams={[liveUsage, history.live]} />
      <CreationNotice creation={creation} route={route} onFound={clear} />
      {view === "Runs" && blockers.length > 0 && (
        <p className="notice plain blocked" role="status">
          {blockers.map(({ message, retryAt }) => sentenceOf(message, retryAt)).join(" ")}
        </p>
      )}
      {usage && <Gauges usage={usage} />}
      <HistoryList history={history} shownId={shownId} canCreate={!!usage && blockers.length === 0} />

      <section className="card detail" ref={detail} tabIndex={-1} aria-label="Details">
        {view === "New Run" && (
          <NewRun
            draft={draft}
            edit={edit}
            creation={creation}
            history={history}
            archive={archive}
            liveUsage={liveUsage}
          />
        )}
        {isCampaign && (
          <Campaign
            view={view}
            setId={draft.setId}
            onSet={(setId) => edit({ setId })}
            archive={archive}
            version={history.version}
            rerun={rerun}
          />
        )}
        {shownId && <RunView key={shownId} id={shownId} runs={history.runs} rerun={rerun} />}
        {view === "Runs" && !shownId && (
          <p className="quiet empty">A Run's progress and results will show here.</p>
        )}
      </section>
    </main>
  );
}
