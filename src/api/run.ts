import { z } from "zod";
import { pathSegment, type Resource } from "./resource.ts";
import { cutParts, RunParts } from "./run-parts.ts";
import { problemSnapshot, summaryShape } from "./run-shape.ts";
import { dataDecoder, knownOrUnknown } from "./shapes.ts";

const statusOf = knownOrUnknown(["PENDING", "RUNNING", "DONE", "FAILED", "CANCELLED"]);

type Summary = z.output<typeof summaryShape>;

/** A Run's small fields. Its solver and problems are parts, which travel beside it. */
export interface Run extends Omit<Summary, "status"> {
  status: ReturnType<typeof statusOf>;
  rawStatus: string;
  /** The id that it was read by, under which everything else about it is filed. */
  askedId: string;
}

/** One answer of the API. Take what you need of `parts` at once: they are freed when the turn ends. */
export interface RunAnswer {
  run: Run;
  parts: RunParts;
}

export const runShape = summaryShape.extend({
  params: summaryShape.shape.params.extend({ solverCode: z.string(), problems: z.array(problemSnapshot) }),
});

const decodeRecord = dataDecoder(runShape);

export function runFrom(summary: Summary, askedId: string): Run {
  const { solverName, solverSizeBytes, solverSha256, allowedModels, marathon } = summary.params;
  // Changed in place: a spread of this object costs more than validating it.
  return Object.assign(summary, {
    params: { solverName, solverSizeBytes, solverSha256, allowedModels, marathon },
    rawStatus: summary.status,
    status: statusOf(summary.status),
    askedId,
  });
}

export function runResource(runId: string): Resource<RunAnswer> {
  return {
    route: "run",
    path: `/runs/${pathSegment(runId, "A Run id")}`,
    runId,
    decode(body) {
      const { rest, undecoded } = cutParts(body);
      const record = decodeRecord(rest);
      const parts = new RunParts(record.params, undecoded);
      return { run: runFrom(record, runId), parts };
    },
  };
}

export function isFinished(run: Run): boolean {
  return run.finishedAt !== null;
}

/** Finished and settled: nothing about the Run can change again. */
export function isFinal(run: Run): boolean {
  return isFinished(run) && run.credits.charged !== null;
}
