import { useEffect, useReducer, useRef, useState } from "react";
import { LiveUsageDocument } from "../generated/graphql.ts";
import { sentenceOf } from "../parts/notices.tsx";
import { type Draft, draftOf, type Edit, EMPTY_DRAFT, inputsOf, type Rerun } from "../state/draft.ts";
import { useAnswer } from "../state/use-answer.ts";
import { useCreation } from "../state/use-creation.ts";
import { useHistory } from "../state/use-history.ts";
import { goTo, ROUTES, useRoute } from "../state/use-route.ts";
import { CreationNotice } from "./creation-notice.tsx";
import { Freshness } from "./freshness.tsx";
import { Gauges } from "./gauges.tsx";
import { HistoryList } from "./history-list.tsx";
import { NewRun } from "./new-run.tsx";
import { RunView } from "./run-view.tsx";
import { Solvers } from "./solvers.tsx";

/** Holds what must outlive a view: the usage, the history, the draft and its creation. */
export function Dashboard() {
  const { route, runId } = useRoute();
  const liveUsage = useAnswer(LiveUsageDocument, {});
  const usage = liveUsage.data?.usageUpdated;
  const blockers = usage?.preflight?.obstacles.filter(({ code }) => code === "BLOCKED") ?? [];
  const history = useHistory();

  const [draft, setDraft] = useState<Draft>(EMPTY_DRAFT);
  const edit: Edit = (change) => setDraft((old) => ({ ...old, ...change }));
  // The file may have been edited by the next Run, so it has to be chosen again.
  const clearDraft = () => edit({ solver: undefined, selection: undefined, allowsRepeats: false });
  const creation = useCreation((createdId) => {
    clearDraft();
    history.expect(createdId);
    if (location.hash === ROUTES.newRun) goTo(ROUTES.run(createdId));
  });
  const [restored, setRestored] = useState(creation.doubt);
  if (creation.doubt && creation.doubt !== restored) {
    setRestored(creation.doubt);
    edit(draftOf(creation.doubt));
  }
  const rerun: Rerun = (run, selection) => {
    const count = Math.min(selection.problemIds.length, usage?.preflight?.maxProblems || Infinity);
    edit({ ...inputsOf(run), selection, count: String(count) });
    goTo(ROUTES.newRun);
  };

  // Until a Run is chosen, the latest shows. One that is created elsewhere doesn't take its place.
  const [firstId, setFirstId] = useState<string>();
  if (!history.runs.some(({ id }) => id === firstId) && firstId !== history.runs[0]?.id)
    setFirstId(history.runs[0]?.id);
  const isAboutRuns = route !== ROUTES.newRun && route !== ROUTES.solvers;
  const shownId = isAboutRuns ? (runId ?? firstId) : undefined;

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
    <main className={route === ROUTES.history ? "dashboard at-history" : "dashboard"}>
      <nav>
        <a href={ROUTES.history} aria-current={isAboutRuns}>
          Runs
        </a>
        <a href={ROUTES.solvers} aria-current={route === ROUTES.solvers}>
          Solvers
        </a>
        <a href={ROUTES.newRun} aria-current={route === ROUTES.newRun}>
          New Run
        </a>
      </nav>
      <Freshness streams={[liveUsage, history.live]} />
      <CreationNotice creation={creation} route={route} onFound={clearDraft} />
      {route === ROUTES.history && blockers.length > 0 && (
        <p className="notice plain blocked" role="status">
          {blockers.map(({ message, retryAt }) => sentenceOf(message, retryAt)).join(" ")}
        </p>
      )}
      {usage && <Gauges usage={usage} />}
      <HistoryList history={history} shownId={shownId} canCreate={!!usage && blockers.length === 0} />

      <section className="card detail" ref={detail} tabIndex={-1} aria-label="Details">
        {route === ROUTES.newRun && (
          <NewRun draft={draft} edit={edit} creation={creation} latest={history.runs[0]} usage={liveUsage} />
        )}
        {route === ROUTES.solvers && (
          <Solvers setId={draft.setId} edit={edit} runs={history.runs} rerun={rerun} />
        )}
        {shownId && <RunView key={shownId} id={shownId} runs={history.runs} rerun={rerun} />}
        {isAboutRuns && !shownId && (
          <p className="quiet empty">A Run's progress and results will show here.</p>
        )}
      </section>
    </main>
  );
}
