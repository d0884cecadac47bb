import { ProblemSetIdsDocument } from "../generated/graphql.ts";
import { useAnswer } from "../state/use-answer.ts";

/** The options of a `select` of problem sets. Listing them costs no API call. */
export function SetOptions({ chosen }: { chosen: string }) {
  const ids = useAnswer(ProblemSetIdsDocument, {}).data?.problemSetIds ?? [chosen];
  return ids.map((id) => <option key={id}>{id}</option>);
}
