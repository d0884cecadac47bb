import { type SubmitEvent, useEffect, useState } from "react";
import { useMutation, useQuery } from "urql";
import { CreateRunDocument, PreflightDocument, ProblemSetDocument } from "./generated/graphql.ts";
import { Failure, Loading, timeUntil } from "./parts.tsx";

const SETS = [
  "normal",
  "hard1",
  "hard2",
  "hard3",
  "evaluation_normal",
  "evaluation_hard",
  "evaluation_extra_hard",
  "evaluation_order5",
];

interface NewRunProps {
  latestModels: string[];
  available: number | undefined;
  onCreated(runId: string): void;
  /** Called when the history may have a Run that the cache doesn't. */
  onDoubt(): void;
}

/** Each preflight costs an API call, so it waits for a pause in typing, and runs again when the credits change. */
function usePreflight(problemCount: number, solverBytes: number, available: number | undefined) {
  const [{ data, error, fetching, operation }, check] = useQuery({
    query: PreflightDocument,
    variables: { problemCount, solverBytes },
    requestPolicy: "network-only",
    pause: true,
  });
  useEffect(() => {
    if (problemCount < 1) return;
    const timer = setTimeout(check, 400);
    return () => clearTimeout(timer);
  }, [check, problemCount, available]);
  const isCurrent =
    operation?.variables.problemCount === problemCount && operation.variables.solverBytes === solverBytes;
  return { preflight: isCurrent && !fetching ? data?.usage?.preflight : undefined, error, check };
}

export function NewRun({ latestModels, available, onCreated, onDoubt }: NewRunProps) {
  const [solverName, setSolverName] = useState("");
  const [solverCode, setSolverCode] = useState("");
  const [typedModels, setTypedModels] = useState<string>();
  const [setId, setSetId] = useState("normal");
  const [count, setCount] = useState("5");
  const [set, reloadSet] = useQuery({ query: ProblemSetDocument, variables: { setId } });
  const [creation, createRun] = useMutation(CreateRunDocument);

  const models = typedModels ?? latestModels.join(", ");
  const problems = (!set.fetching && set.data?.problems?.edges) || [];
  const problemIds = problems.slice(0, Math.max(Number(count), 0)).map(({ node }) => node.problemId);
  const { preflight, error, check } = usePreflight(problemIds.length, new Blob([solverCode]).size, available);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const allowedModels = models.split(/[\s,]+/).filter(Boolean);
    const created = (await createRun({ input: { solverName, solverCode, allowedModels, problemIds } })).data
      ?.createRun;
    if (!created?.run) onDoubt();
    if (created) onCreated(created.runId);
  }

  return (
    <form className="new-run" onSubmit={submit}>
      <h2 className="title">New Run</h2>
      <label>
        Solver name
        <input required value={solverName} onChange={(event) => setSolverName(event.target.value)} />
      </label>
      <label>
        Models, as in your latest Run
        <input value={models} onChange={(event) => setTypedModels(event.target.value)} />
      </label>
      <label>
        Problem set
        <select value={setId} onChange={(event) => setSetId(event.target.value)}>
          {SETS.map((id) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      </label>
      <label>
        Number of problems
        <input
          required
          type="number"
          min={1}
          max={problems.length || undefined}
          value={count}
          onChange={(event) => setCount(event.target.value)}
        />
      </label>
      <label className="wide">
        Solver source
        <textarea
          required
          rows={8}
          spellCheck={false}
          value={solverCode}
          onChange={(event) => setSolverCode(event.target.value)}
        />
      </label>
      <div className="wide" aria-live="polite">
        <Failure error={set.error} retry={() => reloadSet({ requestPolicy: "network-only" })} />
        <Failure error={error} retry={check} />
        {!preflight && !error && (set.fetching || problemIds.length > 0) && <Loading what="the preflight" />}
        {preflight?.fits && (
          <p>
            This Run will hold <strong>{preflight.creditsRequired} credits</strong>.
            {preflight.maxProblems !== null && ` Up to ${preflight.maxProblems} problems fit now.`}
          </p>
        )}
        {preflight?.obstacles.map(({ message, retryAt }) => (
          <p className="failure" key={message}>
            {message} {retryAt && `This lifts ${timeUntil(retryAt)}.`}
          </p>
        ))}
        <Failure error={creation.error} />
      </div>
      <button type="submit" className="primary" disabled={!preflight?.fits || creation.fetching}>
        {creation.fetching ? "Creating…" : "Create Run"}
      </button>
    </form>
  );
}
