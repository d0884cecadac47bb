import { useEffect, useRef } from "react";
import { Failure, Loading } from "../../parts/notices.tsx";
import type { History } from "../../state/use-history.ts";
import { ROUTES } from "../../state/use-route.ts";
import { HistoryRow } from "./history-row.tsx";

interface HistoryListProps {
  history: History;
  shownId: string | undefined;
  canCreate: boolean;
}

export function HistoryList({ history, shownId, canCreate }: HistoryListProps) {
  const { rows, live, older } = history;
  const firstPage = new Set(live.data?.runsUpdated.edges.map(({ runId }) => runId));

  // The button goes away with the last page, so the keyboard carries on from the first new row.
  const list = useRef<HTMLUListElement>(null);
  const lastBeforePaging = useRef<string>(undefined);
  useEffect(() => {
    const index = rows.findIndex(({ id }) => id === lastBeforePaging.current);
    const next = index < 0 ? undefined : list.current?.children[index + 1];
    if (!next) return;
    lastBeforePaging.current = undefined;
    if (document.activeElement?.matches("body, .history > *, .history > .notice *"))
      next.querySelector<HTMLElement>("a, button")?.focus();
  }, [rows]);

  function loadOlder() {
    if (older.isLoading) return;
    lastBeforePaging.current = rows.at(-1)?.id;
    history.loadOlder();
  }

  return (
    <section className="card history" aria-labelledby="history">
      <h2 id="history">History</h2>
      {!live.data &&
        (live.staleSince ? <p className="quiet">Not read yet.</p> : <Loading what="your Runs" />)}
      {live.data && rows.length === 0 && !history.hasOlder && (
        <p className="quiet">No Runs yet. {canCreate && <a href={ROUTES.newRun}>Create the first.</a>}</p>
      )}
      <ul ref={list}>
        {rows.map((row) => (
          <HistoryRow
            key={row.id}
            row={row}
            isOnFirstPage={firstPage.has(row.id)}
            isShown={row.id === shownId}
            onRun={history.update}
          />
        ))}
      </ul>
      <Failure what="Older Runs" answer={{ ...older, retry: loadOlder }} />
      {history.hasOlder && !older.errors && (
        <button type="button" onClick={loadOlder}>
          {older.isLoading ? "Loading…" : "Older Runs"}
        </button>
      )}
    </section>
  );
}
