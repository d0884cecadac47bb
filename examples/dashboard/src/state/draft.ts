import type { RunInputsFragment } from "../generated/graphql.ts";

export interface Solver {
  /** Where it came from, in words. */
  origin: string;
  sizeBytes: number;
  sha256: string;
  /** Missing until it has been read from the Run with `runId`. */
  code?: string;
  runId?: string;
}

/** Problems picked in another view, such as a Run's failures. */
export interface Selection {
  label: string;
  problemIds: string[];
}

export interface Draft {
  solver?: Solver;
  solverName: string;
  /** Until something is typed, those of the latest Run. */
  models?: string;
  setId: string;
  /** Takes the place of the set. */
  selection?: Selection;
  count: string;
}

export const EMPTY_DRAFT: Draft = { solverName: "", setId: "hard2", count: "5" };

export type Edit = (change: Partial<Draft>) => void;

/** Opens the form with the solver and models of `run`, on these problems. */
export type Rerun = (run: RunInputsFragment, selection: Selection) => void;

export function inputsOf({ id, params }: RunInputsFragment): Partial<Draft> {
  const { solverName, solverSizeBytes: sizeBytes, solverSha256: sha256 } = params;
  return {
    solverName,
    models: params.allowedModels.join(", "),
    solver: { origin: `The solver of ${solverName}`, sizeBytes, sha256, runId: id },
  };
}

/** `file.text()` would drop a byte order mark and replace bad bytes, and the hash would be another solver's. */
export async function readSolver(file: File): Promise<Solver> {
  const bytes = await file.arrayBuffer();
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return {
    origin: file.name,
    sizeBytes: bytes.byteLength,
    sha256: Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join(""),
    code: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes),
  };
}
