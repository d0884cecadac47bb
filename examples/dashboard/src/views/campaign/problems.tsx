import { useMemo, useState } from "react";
import { amount, count } from "../../format.ts";
import type { SetProblemFragment } from "../../generated/graphql.ts";
import { Choices } from "../../parts/choices.tsx";
import { Grid } from "./grid.tsx";
import { ProblemDialog } from "./problem-dialog.tsx";
import { type Ranked, STANDINGS } from "./ranking.ts";

interface ProblemsProps {
  setId: string;
  problems: SetProblemFragment[];
  solvers: Ranked[];
  readAt: number | undefined;
}

export function Problems({ setId, problems, solvers, readAt }: ProblemsProps) {
  const [filter, setFilter] = useState<"all" | "unsolved">("all");
  const [opened, setOpened] = useState<SetProblemFragment>();
  const columns = useMemo(() => solvers.filter(({ hasBegun }) => hasBegun), [solvers]);
  const unsolved = useMemo(() => problems.filter(({ isSolved }) => !isSolved), [problems]);
  const rows = filter === "all" ? problems : unsolved;

  return (
    <>
      <div className="row wrap">
        <p className="figure">
          {amount(problems.length - unsolved.length)}
          <small>
            {" "}
            of {count(problems.length, "problem")} solved
            {columns.length > 1 && " by some solver"}
            {columns.length === 0 && `. Nothing has been run on ${setId}.`}
          </small>
        </p>
        <Choices
          label="Show"
          options={[
            ["all", `All ${amount(problems.length)}`],
            ["unsolved", `Unsolved ${amount(unsolved.length)}`],
          ]}
          value={filter}
          onChange={setFilter}
        />
      </div>
      <p className="legend">
        {STANDINGS.map(([standing, label, tone]) => (
          <span key={standing} className={`mark ${tone}`}>
            {label}
          </span>
        ))}
      </p>
      {rows.length > 0 ? (
        <Grid key={filter} problems={rows} solvers={columns} onOpen={setOpened} />
      ) : (
        <p className="quiet empty">None.</p>
      )}
      {opened && <ProblemDialog problem={opened} version={readAt} onClose={() => setOpened(undefined)} />}
    </>
  );
}
