import {
  LiveComparisonDocument,
  type RunDetailFragment,
  type RunRowFragment,
} from "../../generated/graphql.ts";
import { Changes } from "../../parts/changes.tsx";
import { Failure, Loading, Snapshot } from "../../parts/notices.tsx";
import { useAnswer } from "../../state/use-answer.ts";

export function Comparison({ run, earlier }: { run: RunDetailFragment; earlier: RunRowFragment }) {
  // The subscription follows only this Run, so the comparison is read again when the other one ends.
  const version = earlier.isFinished;
  const answer = useAnswer(LiveComparisonDocument, { id: run.id, earlierId: earlier.id }, { version });
  const changes = answer.data?.runUpdated.comparedWith;
  if (answer.errors) return <Failure what="The comparison" answer={answer} />;
  if (!changes) return <Loading what="the comparison" />;
  return (
    <>
      {!earlier.isFinished && <Snapshot answer={answer} reason="The other Run is still active." />}
      <Changes changes={changes} problems={run.params.problems} />
    </>
  );
}
