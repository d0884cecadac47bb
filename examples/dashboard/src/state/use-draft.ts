import { useState } from "react";
import { type Draft, draftOf, type Edit, EMPTY_DRAFT, inputsOf, type Rerun } from "./draft.ts";
import { useCreation } from "./use-creation.ts";
import { goTo, ROUTES } from "./use-route.ts";

/** The form's contents, and the creation that is made of them. */
export function useDraft(maxProblems: number | null | undefined, onCreated: (runId: string) => void) {
  const [draft, setDraft] = useState<Draft>(EMPTY_DRAFT);
  const edit: Edit = (change) => setDraft((old) => ({ ...old, ...change }));
  // The file may have been edited by the next Run, so it has to be chosen again.
  const clear = () => edit({ solver: undefined, selection: undefined, allowsRepeats: false });

  const creation = useCreation((runId) => {
    clear();
    onCreated(runId);
    if (location.hash === ROUTES.newRun) goTo(ROUTES.run(runId));
  });

  const [restored, setRestored] = useState(creation.doubt);
  if (creation.doubt && creation.doubt !== restored) {
    setRestored(creation.doubt);
    edit(draftOf(creation.doubt));
  }

  const rerun: Rerun = (run, selection) => {
    const count = Math.min(selection.problemIds.length, maxProblems || Infinity);
    edit({ ...inputsOf(run), selection, count: String(count), allowsRepeats: false });
    goTo(ROUTES.newRun);
  };

  return { draft, edit, clear, creation, rerun };
}
