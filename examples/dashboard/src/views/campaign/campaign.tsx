import { useMemo } from "react";
import { amount, count } from "../../format.ts";
import { CampaignDocument } from "../../generated/graphql.ts";
import { ArchiveNotice } from "../../parts/archive-notice.tsx";
import { Failure, Loading, Snapshot } from "../../parts/notices.tsx";
import { SetOptions } from "../../parts/set-options.tsx";
import type { Rerun } from "../../state/draft.ts";
import { useAnswer } from "../../state/use-answer.ts";
import type { Archive } from "../../state/use-archive.ts";
import { Download } from "./download.tsx";
import { Problems } from "./problems.tsx";
import { ranked } from "./ranking.ts";
import { Solvers } from "./solvers.tsx";

interface CampaignProps {
  view: "Problems" | "Solvers";
  setId: string;
  onSet(setId: string): void;
  archive: Archive;
  /** The history's version: the report is read again when a Run begins or ends. */
  version: string | undefined;
  rerun: Rerun;
}

/** One set and all that has been run on it, by problem or by solver. */
export function Campaign({ view, setId, onSet, archive, version, rerun }: CampaignProps) {
  const isDue = archive.isReady && version !== undefined;
  const answer = useAnswer(CampaignDocument, isDue ? { setId } : null, { version });
  const { problems, solvers: report } = answer.data ?? {};
  const solvers = useMemo(() => ranked(report?.solvers ?? []), [report]);
  const shared = problems && { setId, solvers, problems: problems.nodes, readAt: answer.readAt };

  return (
    <>
      <div className="row wrap">
        <h2 className="title">{view}</h2>
        <div className="actions">
          <label>
            Set
            <select value={setId} onChange={(event) => onSet(event.target.value)}>
              <SetOptions chosen={setId} />
            </select>
          </label>
          {archive.isReady && <Download key={setId} setId={setId} />}
        </div>
      </div>
      <ArchiveNotice archive={archive}>This view covers your whole history.</ArchiveNotice>
      <Failure what="The report" answer={answer} />
      {archive.isReady && !answer.data && !answer.errors && <Loading what="the report" />}

      {shared && report && (
        <>
          {view === "Problems" ? <Problems {...shared} /> : <Solvers {...shared} rerun={rerun} />}
          <div className="row wrap">
            <p className="quiet">
              {problems.totalCount > problems.nodes.length &&
                `The first ${amount(problems.nodes.length)} of ${amount(problems.totalCount)} problems. `}
              From your {count(report.runCount, "Run")}.{" "}
              <button type="button" className="link" onClick={() => archive.setIsSyncing(true)}>
                Look for deleted Runs
              </button>
            </p>
            {solvers.some(({ coverage }) => coverage.pending.length > 0) && (
              <Snapshot answer={answer} reason="Runs are under way." />
            )}
          </div>
        </>
      )}
    </>
  );
}
