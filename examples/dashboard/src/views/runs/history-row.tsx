import { useState } from "react";
import { fromNow } from "../../format.ts";
import { LiveRowDocument, type RunRowFragment } from "../../generated/graphql.ts";
import { Bar } from "../../parts/bar.tsx";
import { explain } from "../../parts/notices.tsx";
import { outcomesOf, StatusBadge } from "../../parts/outcomes.tsx";
import type { Row } from "../../state/history-pages.ts";
import { useAnswer } from "../../state/use-answer.ts";
import { ROUTES } from "../../state/use-route.ts";

interface HistoryRowProps {
  row: Row;
  isOnFirstPage: boolean;
  isShown: boolean;
  onRun(run: RunRowFragment): void;
}

export function HistoryRow({ row: { id, run, error }, isOnFirstPage, isShown, onRun }: HistoryRowProps) {
  const [wasRetried, setWasRetried] = useState(false);
  // The history's subscription covers only the first page, so an active Run below it needs its own.
  const needsOwn = (wasRetried && error) || (!isOnFirstPage && run && !run.isFinished);
  const own = useAnswer(LiveRowDocument, needsOwn ? { id } : null, {
    onData({ runUpdated }) {
      setWasRetried(false);
      onRun(runUpdated);
    },
  });
  // A finished Run can't have changed, so a failed read takes nothing from it.
  const failure = run?.isFinished ? undefined : (own.errors?.[0] ?? error);

  return (
    <li>
      {run && (
        <a href={ROUTES.run(id)} aria-current={isShown}>
          <span className="row">
            <strong>{run.params.solverName}</strong>
            <StatusBadge run={run} />
          </span>
          <Bar parts={outcomesOf(run)} total={run.progress.totalProblems} />
          <span className="row quiet">
            <span>
              {run.summary.accepted} of {run.progress.totalProblems} accepted
            </span>
            <time dateTime={run.createdAt} title={new Date(run.createdAt).toLocaleString()}>
              {fromNow(run.createdAt)}
            </time>
          </span>
        </a>
      )}
      {failure && (
        <div className="unread quiet">
          <p>
            <strong>{run ? "This row may be out of date." : `${id} could not be read.`}</strong>{" "}
            {explain(failure)}
          </p>
          <button type="button" onClick={() => (needsOwn ? own.retry() : setWasRetried(true))}>
            {own.isLoading ? "Trying…" : "Try again"}
          </button>
        </div>
      )}
    </li>
  );
}
