import { SetOptions } from "../../parts/set-options.tsx";
import type { Draft, Edit } from "../../state/draft.ts";

interface FieldsProps {
  draft: Draft;
  edit: Edit;
  solverName: string;
  models: string;
}

export function Fields({ draft: { setId, selection, count }, edit, solverName, models }: FieldsProps) {
  return (
    <>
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
        <input placeholder="None" value={models} onChange={(event) => edit({ models: event.target.value })} />
      </label>
      <label>
        Problems from
        <select
          value={selection ? "" : setId}
          onChange={(event) =>
            edit({ setId: event.target.value, selection: undefined, allowsRepeats: false })
          }
        >
          {selection && <option value="">{selection.label}</option>}
          <SetOptions chosen={setId} />
        </select>
      </label>
      <label>
        How many, from the first
        <input type="number" value={count} onChange={(event) => edit({ count: event.target.value })} />
      </label>
    </>
  );
}
