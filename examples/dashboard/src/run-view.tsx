import { useSubscription } from "urql";
import { LiveRunDocument, type Verdict } from "./generated/graphql.ts";
import { Failure, Loading, OUTCOME_KINDS, OUTCOMES, Outcomes, StatusBadge } from "./parts.tsx";

// A verdict is only what the solver said, so none of them gets the colour of success.
const CLAIMS: Record<Verdict, string> = {
  TRUE: "Claims true",
  FALSE: "Claims false",
  ERROR: "Error",
  UNKNOWN: "Unknown",
};

export function RunView({ id }: { id: string }) {
  const [{ data, error }, retry] = useSubscription({ query: LiveRunDocument, variables: { id } });
  const run = data?.runUpdated;
  if (!run) return error ? <Failure error={error} retry={retry} /> : <Loading what="the Run" />;

  const { progress, credits, summary } = run;
  const results = new Map(run.results?.edges.map(({ node }) => [node.problemId, node]));
  const hasAllResults = run.results?.pageInfo.hasNextPage === false;
  return (
    <>
      <div className="row">
        <h2 className="title">{run.params.solverName}</h2>
        <StatusBadge run={run} />
      </div>
      <p className="quiet">
        {run.id} · {run.track.toLowerCase()} · {run.params.allowedModels.join(", ")}
      </p>
      <Failure error={error} retry={retry} />
      {run.failure && <p className="failure">{run.failure.message}</p>}
      <p className="row" role="status">
        <strong>
          {progress.completedProblems} of {progress.totalProblems} problems
        </strong>
        <span>
          {credits.charged === null
            ? `${credits.chargeSoFar} credits so far, of ${credits.held} held`
            : `${credits.charged} credits charged`}
        </span>
      </p>
      <Outcomes run={run} />
      <p className="legend">
        {OUTCOME_KINDS.map((kind) => (
          <span key={kind}>
            <i className={kind} /> {OUTCOMES[kind]}: {summary[kind]}
          </span>
        ))}
      </p>
      <p className="quiet">
        The counts are the judge's. Each line below is the solver's claim, which may be wrong.
      </p>
      {run.results?.pageInfo.hasNextPage && (
        <p className="quiet">Only the first {results.size} results are shown.</p>
      )}
      <ol className="problems">
        {run.params.problems.map(({ problemId, lhsText, rhsText }) => {
          const result = results.get(problemId);
          const missing = !hasAllResults ? "Not loaded" : run.isFinished ? "No result" : "Waiting";
          return (
            <li key={problemId} className="row">
              <span>
                <code>{lhsText}</code> <span className="quiet">implies</span> <code>{rhsText}</code>
                <span className="quiet note">
                  {problemId}
                  {result?.elapsedMs != null && ` · ${(result.elapsedMs / 1000).toFixed(1)} s`}
                  {result?.errorSnippet && <span className="snippet"> · {result.errorSnippet}</span>}
                </span>
              </span>
              <span className={result ? `badge ${result.verdict === "ERROR" ? "bad" : ""}` : "quiet"}>
                {result ? (result.verdict ? CLAIMS[result.verdict] : "No claim") : missing}
              </span>
            </li>
          );
        })}
      </ol>
    </>
  );
}
