import { type SubmitEvent, useState } from "react";
import { type AllowanceFragment, ProblemSetDocument, type RunRowFragment } from "../generated/graphql.ts";
import { Failure } from "../parts/notices.tsx";
import { SetOptions } from "../parts/set-options.tsx";
import type { Draft, Edit } from "../state/draft.ts";
import { useAnswer } from "../state/use-answer.ts";
import type { Creation, Doubt } from "../state/use-creation.ts";
import { Fit, useFit } from "./fit.tsx";
import { SolverField } from "./solver-field.tsx";

interface NewRunProps {
  draft: Draft;
  edit: Edit;
  creation: Creation;
  latest: RunRowFragment | undefined;
  usage: AllowanceFragment | undefined;
}

export function NewRun({ draft, edit, creation, latest, usage }: NewRunProps) {
  const { solver, solverName, setId, selection } = draft;
  const { doubt, isSending } = creation;
  const models = draft.models ?? latest?.params.allowedModels.join(", ") ?? "";

  const set = useAnswer(ProblemSetDocument, selection ? null : { setId });
  const offered = selection?.problemIds ?? set.data?.problems?.edges.map(({ node }) => node.problemId);
  const fit = useFit(Number(draft.count), offered?.length, solver?.sizeBytes);

  // A tick holds for one doubt only.
  const [checked, setChecked] = useState<Doubt>();
  const isReady = fit.fits && solver?.code !== undefined && !isSending && checked === doubt;

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!isReady || !offered || solver.code === undefined) return;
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
            onChange={(event) => edit({ solverName: event.target.value })}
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
      {!set.errors && !isSending && <Fit fit={fit} onCount={(count) => edit({ count: String(count) })} />}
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
        <button type="submit" className="primary" disabled={!isReady}>
          {isSending ? "Creating…" : doubt ? "Send again" : "Create Run"}
        </button>
        <span className="quiet">{solver ? "A Run can't be cancelled here." : "Choose a solver first."}</span>
      </div>
    </form>
  );
}
