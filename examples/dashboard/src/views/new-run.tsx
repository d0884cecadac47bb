import { type SubmitEvent, useState } from "react";
import { type LiveUsageSubscription, ProblemSetDocument, type RunRowFragment } from "../generated/graphql.ts";
import { Failure } from "../parts/notices.tsx";
import { SetOptions } from "../parts/set-options.tsx";
import type { Doubt } from "../state/doubts.ts";
import type { Draft, Edit } from "../state/draft.ts";
import { type Answer, useAnswer } from "../state/use-answer.ts";
import type { Creation } from "../state/use-creation.ts";
import { Fit, fitOf } from "./fit.tsx";
import { SolverField } from "./solver-field.tsx";

interface NewRunProps {
  draft: Draft;
  edit: Edit;
  creation: Creation;
  latest: RunRowFragment | undefined;
  usage: Answer<LiveUsageSubscription>;
}

export function NewRun({ draft, edit, creation, latest, usage: liveUsage }: NewRunProps) {
  const { solver, setId, selection } = draft;
  const solverName = draft.typedName ?? solver?.name ?? "";
  const usage = liveUsage.data?.usageUpdated;
  const { doubt, isSending } = creation;
  const models = draft.models ?? latest?.params.allowedModels.join(", ") ?? "";

  const set = useAnswer(ProblemSetDocument, selection ? null : { setId });
  const offered = selection?.problemIds ?? set.data?.problems?.edges.map(({ node }) => node.problemId);
  // Without a gateway, a creation could only end in doubt.
  const fit = usage && !liveUsage.staleSince ? fitOf(usage, Number(draft.count), offered?.length) : undefined;

  // A tick holds for one doubt only.
  const [checked, setChecked] = useState<Doubt>();
  const isReady = fit?.fits && offered && solver?.code !== undefined && !isSending && checked === doubt;

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!isReady || solver.code === undefined) return;
    setChecked(undefined);
    // The latest Run may be another by the time that this one is sent again.
    edit({ models });
    creation.send({
      solverName: solverName.trim(),
      solverCode: solver.code,
      allowedModels: models.split(/[\s,]+/).filter(Boolean),
      problemIds: offered.slice(0, fit.wanted),
    });
  }

  return (
    <form className="new-run" onSubmit={submit}>
      <h2 className="title">New Run</h2>
      <fieldset disabled={isSending}>
        <SolverField draft={draft} edit={edit} latest={latest} maxBytes={usage?.constraints.maxSolverBytes} />
        <label>
          Solver name
          <input
            required
            pattern=".*\S.*"
            value={solverName}
            onChange={(event) => edit({ typedName: event.target.value })}
          />
        </label>
        <label>
          Models that it may call
          <input
            placeholder="None"
            value={models}
            onChange={(event) => edit({ models: event.target.value })}
          />
        </label>
        <label>
          Problems from
          <select
            value={selection ? "" : setId}
            onChange={(event) => edit({ setId: event.target.value, selection: undefined })}
          >
            {selection && <option value="">{selection.label}</option>}
            <SetOptions chosen={setId} />
          </select>
        </label>
        <label>
          How many, from the first
          <input
            type="number"
            value={draft.count}
            onChange={(event) => edit({ count: event.target.value })}
          />
        </label>
      </fieldset>

      <Failure what="The problem set" answer={set} />
      {fit && !isSending && <Fit fit={fit} onCount={(count) => edit({ count: String(count) })} />}
      {doubt && (
        <label className="tick">
          <input
            type="checkbox"
            checked={checked === doubt}
            onChange={(event) => setChecked(event.target.checked ? doubt : undefined)}
          />
          I have looked in the history. If the first Run does exist, I may pay for both.
        </label>
      )}
      <div className="actions">
        {/* A disabled button would be skipped by Tab, even if it became ready a moment later. */}
        <button type="submit" className="primary" aria-disabled={!isReady}>
          {isSending ? "Creating…" : doubt ? "Send again" : "Create Run"}
        </button>
        <span className="quiet">{solver ? "A Run can't be cancelled here." : "Choose a solver first."}</span>
      </div>
    </form>
  );
}
