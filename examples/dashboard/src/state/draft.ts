import { sha256Of } from "../digest.ts";
import type { RunInputsFragment } from "../generated/graphql.ts";
import type { Doubt } from "./doubts.ts";

export interface Solver {
  /** The file's name without its extension, or the name in an earlier Run. */
  name: string;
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
  /** Until something is typed, the solver's own name is used. */
  typedName?: string;
  /** Until something is typed, those of the latest Run. */
  models?: string;
  setId: string;
  /** Takes the place of the set. */
  selection?: Selection;
  count: string;
  /** Whether to offer the problems that the form would leave out because this solver has run them. */
  allowsRepeats?: boolean;
}

export const EMPTY_DRAFT: Draft = { setId: "hard2", count: "5" };

export type Edit = (change: Partial<Draft>) => void;

/** Opens the form with the solver and models of `run`, on these problems. */
export type Rerun = (run: RunInputsFragment, selection: Selection) => void;

export function inputsOf({ id, params }: RunInputsFragment): Partial<Draft> {
  const { solverName: name, solverSizeBytes: sizeBytes, solverSha256: sha256 } = params;
  return {
    typedName: undefined,
    models: params.allowedModels.join(", "),
    solver: { name, origin: `The solver of ${name}`, sizeBytes, sha256, runId: id },
  };
}

/** The form as it was sent, so that sending it again is a copy and not a second Run. */
export function draftOf({ solverName, allowedModels, problemIds }: Doubt): Partial<Draft> {
  return {
    typedName: solverName,
    models: allowedModels.join(", "),
    selection: { label: "The problems that were sent", problemIds },
    count: String(problemIds.length),
    allowsRepeats: true,
  };
}

/** `file.text()` would drop a byte order mark and replace bad bytes, and the hash would be another solver's. */
export async function readSolver(file: File): Promise<Solver> {
  const bytes = await file.arrayBuffer();
  return {
    name: file.name.replace(/(?<=.)\.\w+$/, ""),
    origin: file.name,
    sizeBytes: bytes.byteLength,
    sha256: await sha256Of(bytes),
    code: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes),
  };
}
