import { useState } from "react";
import { amount, count } from "../../format.ts";
import { type RunRowFragment, SolverCodeDocument } from "../../generated/graphql.ts";
import { Failure, Loading } from "../../parts/notices.tsx";
import { type Draft, type Edit, inputsOf, readSolver } from "../../state/draft.ts";
import { useAnswer } from "../../state/use-answer.ts";

interface SolverFieldProps {
  draft: Draft;
  edit: Edit;
  latest: RunRowFragment | undefined;
  maxBytes: number | undefined;
}

export function SolverField({
  draft: { solver, typedName },
  edit,
  latest,
  maxBytes = Infinity,
}: SolverFieldProps) {
  const [refusal, setRefusal] = useState<string>();
  const sourceId = solver?.code === undefined ? solver?.runId : undefined;
  const source = useAnswer(SolverCodeDocument, sourceId ? { id: sourceId } : null, {
    onData({ run }) {
      if (!run) setRefusal("That Run is gone, and its solver with it. Choose a file.");
      edit({ solver: run && solver ? { ...solver, code: run.params.solverCode } : undefined });
    },
  });

  async function take(file: File | undefined) {
    if (!file) return;
    // The solver before it must not be sent in place of a file that was refused.
    edit({ solver: undefined });
    if (file.size === 0) return setRefusal(`${file.name} is empty.`);
    if (file.size > maxBytes)
      return setRefusal(
        `${file.name} has ${count(file.size, "byte")}, and a solver may have ${amount(maxBytes)}.`,
      );
    try {
      edit({ solver: await readSolver(file), typedName: typedName?.trim() ? typedName : undefined });
      setRefusal(undefined);
    } catch {
      setRefusal(`${file.name} could not be read as UTF-8 text. Save it as UTF-8, and choose it again.`);
    }
  }

  return (
    <div className="solver-field">
      <label
        className="drop"
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => {
          event.preventDefault();
          take(event.dataTransfer.files[0]);
        }}
      >
        <input
          type="file"
          aria-label="Solver file"
          onChange={({ target }) => {
            take(target.files?.[0]);
            // Otherwise choosing the same file again, after an edit, would change nothing.
            target.value = "";
          }}
        />
        <strong>{solver?.origin ?? "Choose a solver file, or drop it here"}</strong>
        {solver && (
          <span className="quiet">
            {count(solver.sizeBytes, "byte")} · SHA-256 <code>{solver.sha256}</code>
          </span>
        )}
        <span className="quiet">
          {solver ? "Choose or drop a file to replace it." : "It is sent byte for byte."}
        </span>
      </label>
      {!solver && latest && (
        <button type="button" className="link" onClick={() => edit(inputsOf(latest))}>
          Use the solver of your latest Run, {latest.params.solverName}
        </button>
      )}
      {sourceId &&
        (source.errors ? <Failure what="The solver" answer={source} /> : <Loading what="the solver" />)}
      {refusal && !solver && (
        <p className="notice bad" role="alert">
          {refusal}
        </p>
      )}
    </div>
  );
}
