import { amount, count } from "../../format.ts";
import { ArchiveNotice } from "../../parts/archive-notice.tsx";
import { Failure } from "../../parts/notices.tsx";
import type { Draft, Edit } from "../../state/draft.ts";
import type { Archive } from "../../state/use-archive.ts";
import type { Offer } from "../../state/use-offer.ts";

interface RepeatsProps {
  draft: Draft;
  edit: Edit;
  archive: Archive;
  offer: Offer;
  /** The problems that would be sent. */
  slice: string[];
}

/** Says which problems this solver has had before, so that none is paid for twice by mistake. */
export function Repeats({ draft, edit, archive, offer, slice }: RepeatsProps) {
  const run = slice.filter((id) => offer.run.has(id)).length;
  const running = slice.filter((id) => offer.running.has(id)).length;
  const facts = [
    run > 0 && `has already run ${amount(run)}`,
    running > 0 && `is now running ${amount(running)}`,
  ];
  return (
    <>
      <Failure what="What this solver has already run" answer={offer.answer} />
      <ArchiveNotice archive={archive}>
        The form can't tell yet whether this solver has already run these problems.
      </ArchiveNotice>
      {offer.repeatCount > 0 && (
        <label className="tick">
          <input
            type="checkbox"
            checked={!draft.allowsRepeats}
            onChange={(event) => edit({ allowsRepeats: !event.target.checked })}
          />
          Leave out the {count(offer.repeatCount, "problem")} that this solver has{" "}
          {draft.selection ? "solved" : "run"} or is running
        </label>
      )}
      {run + running > 0 && (
        <p className="notice warn" role="note">
          This solver {facts.filter(Boolean).join(" and ")} of these problems, with the same models.
        </p>
      )}
    </>
  );
}
