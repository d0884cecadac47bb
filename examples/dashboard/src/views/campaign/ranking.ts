import type { RankedSolverFragment } from "../../generated/graphql.ts";

export type Standing = "accepted" | "failed" | "errored" | "unknown" | "pending" | "untried";

/** Each list of a coverage, its words, and its tone in styles/parts.css. */
export const STANDINGS: [standing: Standing, label: string, tone: string][] = [
  ["accepted", "accepted", "good"],
  ["failed", "failed", "bad"],
  ["errored", "with an error", "warn"],
  ["unknown", "unknown", "unknown"],
  ["pending", "under way", "live"],
  ["untried", "untried", "none"],
];

export type Ranked = ReturnType<typeof ranked>[number];

/** Best first: by problems accepted and then by rate, so that 1 of 1 doesn't beat 95 of 100. */
export function ranked(solvers: RankedSolverFragment[]) {
  return solvers
    .flatMap(({ score, coverage, ...solver }) => {
      if (!score || !coverage) return [];
      const setup = setupOf(solver);
      const sharesSource = solvers.some(
        (other) => other.sha256 === solver.sha256 && other.solverId !== solver.solverId,
      );
      // Names repeat, so each solver also gets what tells it from the others.
      const tag = solver.sha256.slice(0, 8) + (sharesSource ? ` · ${setup}` : "");
      return {
        ...solver,
        score,
        coverage,
        setup,
        tag,
        hasBegun: score.problems + coverage.pending.length > 0,
      };
    })
    .sort(
      (a, b) =>
        b.score.accepted - a.score.accepted ||
        (b.score.acceptanceRate ?? -1) - (a.score.acceptanceRate ?? -1),
    );
}

function setupOf({ track, allowedModels }: Pick<RankedSolverFragment, "track" | "allowedModels">): string {
  const trackName = { SOLO: "Solo", MARATHON: "Marathon", UNKNOWN: "Another track" }[track];
  return `${trackName} · ${allowedModels.join(", ") || "no model"}`;
}
