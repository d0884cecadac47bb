import type { ReactNode } from "react";
import { amount, count } from "../format.ts";
import type { Archive } from "../state/use-archive.ts";
import { Failure, Loading } from "./notices.tsx";

/** The cost of a long first read, and then its progress. `children` say what the read is for. */
export function ArchiveNotice({ archive, children }: { archive: Archive; children: ReactNode }) {
  const { figures, cost, sync, isReady, isSyncing, setIsSyncing } = archive;
  if (isReady) return null;
  if (cost.errors) return <Failure what="Your history" answer={cost} />;
  if (!figures) return <Loading what="your history" />;

  const { runsRead, runsTotal, callsToComplete } = figures;
  return (
    <>
      <Failure what="The rest of your history" answer={sync} />
      <div className="notice plain archive">
        {isSyncing ? (
          <div>
            <strong>
              {amount(runsRead)} of {count(runsTotal, "Run")} read
            </strong>
            <progress aria-label="Runs read" value={runsRead} max={runsTotal} />
            <p className="quiet">
              It leaves the last fifth of your calls alone, and waits there until they reset. You can stop at
              any time and lose nothing.
            </p>
          </div>
        ) : (
          <div>
            <p>
              {children} Reading {count(runsTotal - runsRead, "more Run")} takes{" "}
              <strong>about {count(callsToComplete, "API call")}</strong>.
            </p>
            <p className="quiet">
              It spends no credits. Each Run is read once, and after that a view costs one call.
            </p>
          </div>
        )}
        <button type="button" className={isSyncing ? "" : "primary"} onClick={() => setIsSyncing(!isSyncing)}>
          {isSyncing ? "Stop" : "Read my history"}
        </button>
      </div>
    </>
  );
}
