import { pathSegment, type Resource } from "./resource.ts";
import { cutBulk, RunBulk } from "./run-bulk.ts";
import { type RunRecord, runShape } from "./run-shape.ts";
import { dataDecoder } from "./shapes.ts";

/** Parsed JSON takes about this many times its text, at most. */
const PARSED_GROWTH = 3;

export type RunParams = Omit<RunRecord["params"], "solverCode" | "problems"> & {
  /** Absent from a large Run that has been through `withoutBulk`. */
  bulk?: RunBulk;
};

export interface Run extends Omit<RunRecord, "params"> {
  params: RunParams;
  /** The memory that the Run holds once every part of it has been selected. */
  sizeBytes: number;
}

const decodeRecord = dataDecoder(runShape);

function decodeRun(body: Buffer): Run {
  const { rest, deferred } = cutBulk(body);
  const record = decodeRecord(rest);
  const { solverCode, problems } = record.params;
  const parsedBytes = body.length - (deferred.solverCode?.length ?? 0);
  // Added in place: a spread of these objects costs more than validating them.
  Object.assign(record.params, { bulk: new RunBulk({ solverCode, problems }, deferred) });
  return Object.assign(record, { sizeBytes: body.length + PARSED_GROWTH * parsedBytes });
}

export function runResource(runId: string): Resource<Run> {
  return { route: "run", path: `/runs/${pathSegment(runId, "Run id")}`, runId, decode: decodeRun };
}

/** Lets the 600 KB behind a Run be freed while its small fields are still in use. */
export function withoutBulk(run: Run): Run {
  return run.params.bulk?.isDeferred ? { ...run, params: { ...run.params, bulk: undefined } } : run;
}

/** Finished and settled: nothing about the Run can change again. */
export function isFinal(run: Run): boolean {
  return run.finishedAt !== null && run.credits.charged !== null;
}
