import type { AttemptFragment } from "./generated/graphql.ts";

type Cell = string | number | boolean | null | undefined;

const COLUMNS: Record<string, (attempt: AttemptFragment) => Cell> = {
  problem_id: ({ problemId }) => problemId,
  hypothesis: ({ problem }) => problem?.lhsText,
  goal: ({ problem }) => problem?.rhsText,
  accepted: ({ accepted }) => accepted,
  outcome: ({ outcome }) => outcome,
  judge_status: ({ judgeStatus }) => judgeStatus,
  claim: ({ verdict }) => verdict,
  elapsed_ms: ({ elapsedMs }) => elapsedMs,
  solver_name: ({ run }) => run.params.solverName,
  solver_sha256: ({ run }) => run.params.solverSha256,
  track: ({ run }) => run.track,
  models: ({ run }) => run.params.allowedModels.join(" "),
  run_id: ({ run }) => run.id,
  run_created_at: ({ run }) => run.createdAt,
  error: ({ errorSnippet }) => errorSnippet,
};

/**
 * A spreadsheet runs a cell that starts with = + - or @ as a formula, even in quotes. Where it splits at semicolons
 * or tabs, as in much of Europe, a cell can also start in the middle of our text.
 */
const FORMULA_START = /(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/g;

function field(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  return `"${cell.replace(FORMULA_START, "$1'").replaceAll('"', '""')}"`;
}

export function downloadCsv(name: string, attempts: AttemptFragment[]): void {
  const rows = attempts.map((attempt) => Object.values(COLUMNS).map((cellOf) => field(cellOf(attempt))));
  const lines = [Object.keys(COLUMNS), ...rows].map((cells) => `${cells.join(",")}\r\n`);
  // Without the byte order mark, Excel doesn't read the file as UTF-8, and garbles ◇.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${name}-results.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
