import { type CSSProperties, memo, useDeferredValue } from "react";
import type { SetProblemFragment } from "../../generated/graphql.ts";
import { Implication } from "../../parts/problem-line.tsx";
import { type Ranked, STANDINGS } from "./ranking.ts";

interface GridProps {
  problems: SetProblemFragment[];
  solvers: Ranked[];
  onOpen(problem: SetProblemFragment): void;
}

/** A solver's cell for each problem. */
function cellsOf({ solverId, coverage }: Ranked) {
  return new Map(
    STANDINGS.flatMap(([standing, label, tone]) => {
      const cell = <td key={solverId} className={`mark ${tone}`} aria-label={label} />;
      return coverage[standing].map((problemId) => [problemId, cell] as const);
    }),
  );
}

/** It can have 20,000 cells. So it renders only when its data changes, and grid.css lays out only the rows in view. */
export const Grid = memo(({ problems, solvers, onOpen }: GridProps) => {
  const columns = solvers.map(cellsOf);
  // The first screenful shows at once, and the rest follows.
  const rows = useDeferredValue(problems, problems.slice(0, 50));
  const idLength = Math.max(8, ...problems.map(({ problemId }) => problemId.length));
  const sizes = { "--solvers": solvers.length || 1, "--id-length": idLength };
  return (
    <div className="grid" style={sizes as CSSProperties}>
      <table aria-label="Problems by solver">
        <thead>
          <tr>
            <th scope="col">Problem</th>
            {solvers.map(({ solverId, name, tag, setup, score }) => (
              <th key={solverId} scope="col" title={`${name}\n${setup}`}>
                <span className="name">
                  <span>{name}</span> <span className="tag">{tag}</span>
                </span>{" "}
                <strong className="mark good">{score.accepted}</strong>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((problem) => (
            // The button's click bubbles up to here, so the keyboard works too.
            <tr key={problem.problemId} onClick={() => onOpen(problem)}>
              <th scope="row">
                <button type="button" className="link">
                  {problem.problemId}
                </button>
                <Implication problem={problem} />
              </th>
              {columns.map((cells) => cells.get(problem.problemId))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
});
