import { OfferDocument } from "../generated/graphql.ts";
import type { Draft } from "./draft.ts";
import { useAnswer } from "./use-answer.ts";
import type { Archive } from "./use-archive.ts";

export type Offer = ReturnType<typeof useOffer>;

const sorted = (models: string[]) => [...new Set(models)].sort().join();

/**
 * The problems that the form offers to the draft's solver, and what that solver has done with them. It costs a call
 * when a solver is chosen, and another whenever `version` changes. Without a version it asks nothing.
 */
export function useOffer(draft: Draft, models: string[], archive: Archive, version: string | undefined) {
  const { solver, setId, selection, allowsRepeats } = draft;
  const isDue = solver && version !== undefined && !archive.cost.isLoading;
  const answer = useAnswer(OfferDocument, isDue ? { setId, withHistory: archive.isReady } : null, {
    version,
  });

  // A Run that is created here is on the Solo track.
  const coverage = answer.data?.solvers?.solvers.find(
    ({ sha256, track, allowedModels }) =>
      sha256 === solver?.sha256 && track === "SOLO" && sorted(allowedModels) === sorted(models),
  )?.coverage;
  const { accepted = [], failed = [], errored = [], unknown = [], pending = [] } = coverage ?? {};
  const running = new Set(pending);
  const run = new Set([...accepted, ...failed, ...errored, ...unknown]);
  // Whoever picked a list of failures means to run them again, unless they have been accepted since.
  const repeats = new Set([...(selection ? accepted : run), ...running]);

  const listed = selection?.problemIds ?? answer.data?.problems?.nodes.map(({ problemId }) => problemId);
  const fresh = listed?.filter((id) => !repeats.has(id));
  return {
    answer,
    problemIds: allowsRepeats ? listed : fresh,
    repeatCount: listed && fresh ? listed.length - fresh.length : 0,
    run,
    running,
    /** Whether the answer is in, so that the form says either what would be repeated or that it can't tell. */
    isChecked: !!isDue && !answer.isLoading,
  };
}
