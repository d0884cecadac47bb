import { clock, count } from "../../format.ts";
import { AttemptsDocument, type SetProblemFragment } from "../../generated/graphql.ts";
import { Failure, Loading } from "../../parts/notices.tsx";
import { OutcomeBadge } from "../../parts/outcomes.tsx";
import { factsOf } from "../../parts/problem-line.tsx";
import { useAnswer } from "../../state/use-answer.ts";
import { ROUTES } from "../../state/use-route.ts";

interface ProblemDialogProps {
  problem: SetProblemFragment;
  version: unknown;
  onClose(): void;
}

const show = (dialog: HTMLDialogElement | null) => dialog?.showModal();

/** A problem's equations, and every attempt at it. */
export function ProblemDialog({ problem, version, onClose }: ProblemDialogProps) {
  const { problemId } = problem;
  const answer = useAnswer(AttemptsDocument, { where: { problemId } }, { version });
  const { nodes: attempts, pageInfo } = answer.data?.results ?? {};
  // A set's row may lack the equations, which every Run has a copy of.
  const { lhsText, rhsText } = attempts?.[0]?.problem ?? problem;

  return (
    <dialog ref={show} className="card" aria-labelledby="problem" closedby="any" onClose={onClose}>
      <form method="dialog" className="row">
        <h2 id="problem" className="title">
          {problemId}
        </h2>
        <button type="submit">Close</button>
      </form>
      {lhsText !== null && (
        <dl>
          <dt className="quiet">Does</dt>
          <dd>
            <code>{lhsText}</code>
          </dd>
          <dt className="quiet">imply</dt>
          <dd>
            <code>{rhsText}</code>
          </dd>
        </dl>
      )}
      <Failure what="The attempts" answer={answer} />
      {!attempts && !answer.errors && <Loading what="the attempts" />}
      {attempts && (
        <p className="quiet">
          {attempts.length === 0
            ? "No solver has a result for it yet."
            : `${count(attempts.length, "attempt")}, newest first.`}
          {pageInfo?.hasNextPage && " The CSV has the older ones."}
        </p>
      )}
      <ol className="problems" aria-label="Attempts">
        {attempts?.map(({ run, ...result }) => (
          <li key={run.id}>
            <p>
              <a href={ROUTES.run(run.id)}>{run.params.solverName}</a>{" "}
              <code className="quiet">{run.params.solverSha256.slice(0, 8)}</code>
            </p>
            <p className="quiet">
              {[clock(run.createdAt), ...run.params.allowedModels, ...factsOf(result)].join(" · ")}
            </p>
            {result.errorSnippet && <p className="quiet snippet">{result.errorSnippet}</p>}
            <p className="outcome">
              <OutcomeBadge result={result} />
            </p>
          </li>
        ))}
      </ol>
    </dialog>
  );
}
