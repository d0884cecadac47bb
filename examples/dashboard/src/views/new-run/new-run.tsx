import { type SubmitEvent, useState } from "react";
import type { LiveUsageSubscription } from "../../generated/graphql.ts";
import type { Doubt } from "../../state/doubts.ts";
import type { Draft, Edit } from "../../state/draft.ts";
import type { Answer } from "../../state/use-answer.ts";
import type { Archive } from "../../state/use-archive.ts";
import type { Creation } from "../../state/use-creation.ts";
import type { History } from "../../state/use-history.ts";
import { useOffer } from "../../state/use-offer.ts";
import { Fields } from "./fields.tsx";
import { Fit, fitOf } from "./fit.tsx";
import { Repeats } from "./repeats.tsx";
import { SolverField } from "./solver-field.tsx";

interface NewRunProps {
  draft: Draft;
  edit: Edit;
  creation: Creation;
  history: History;
  archive: Archive;
  liveUsage: Answer<LiveUsageSubscription>;
}

export function NewRun({ draft, edit, creation, history, archive, liveUsage }: NewRunProps) {
  const { solver } = draft;
  const { doubt, isSending } = creation;
  const [latest] = history.runs;
  const usage = liveUsage.data?.usageUpdated;
  const solverName = draft.typedName ?? solver?.name ?? "";
  const models = draft.models ?? latest?.params.allowedModels.join(", ") ?? "";
  const allowedModels = models.split(/[\s,]+/).filter(Boolean);

  const offer = useOffer(draft, allowedModels, archive, isSending ? undefined : history.version);
  // Without a gateway, a creation could only end in doubt.
  const fit =
    usage && !liveUsage.staleSince ? fitOf(usage, Number(draft.count), offer.problemIds?.length) : undefined;
  const slice = (fit?.isValid && offer.problemIds?.slice(0, fit.wanted)) || [];

  // A tick holds for one doubt only.
  const [ticked, setTicked] = useState<Doubt>();
  const isReady =
    solver?.code !== undefined &&
    offer.isChecked &&
    fit?.fits &&
    slice.length > 0 &&
    (!doubt || ticked === doubt);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!isReady || solver.code === undefined) return;
    setTicked(undefined);
    creation.send({
      solverName: solverName.trim(),
      solverCode: solver.code,
      allowedModels,
      problemIds: slice,
    });
  }

  function hint(): string {
    if (!solver) return "Choose a solver first.";
    return offer.isChecked || isSending
      ? "A Run can't be cancelled here."
      : "Checking what this solver has run…";
  }

  return (
    <form className="new-run" onSubmit={submit}>
      <h2 className="title">New Run</h2>
      <fieldset disabled={isSending}>
        <SolverField draft={draft} edit={edit} latest={latest} maxBytes={usage?.constraints.maxSolverBytes} />
        <Fields draft={draft} edit={edit} solverName={solverName} models={models} />
      </fieldset>

      {solver && !isSending && (
        <Repeats draft={draft} edit={edit} archive={archive} offer={offer} slice={slice} />
      )}
      {fit && !isSending && <Fit fit={fit} onCount={(count) => edit({ count: String(count) })} />}
      {doubt && (
        <label className="tick">
          <input
            type="checkbox"
            checked={ticked === doubt}
            onChange={(event) => setTicked(event.target.checked ? doubt : undefined)}
          />
          I have looked in the history. If the first Run does exist, I may pay for both.
        </label>
      )}
      <div className="actions">
        {/* Tab would skip a disabled button, even one that became ready a moment later. */}
        <button type="submit" className="primary" aria-disabled={!isReady}>
          {isSending ? "Creating…" : doubt ? "Send again" : "Create Run"}
        </button>
        <span className="quiet">{hint()}</span>
      </div>
    </form>
  );
}
