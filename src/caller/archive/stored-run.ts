import { z } from "zod";
import { type ResultRow, resultRow } from "../../api/lists.ts";
import { type Run, runFrom } from "../../api/run.ts";
import { summaryShape } from "../../api/run-shape.ts";
import type { KeyCipher } from "../key-cipher.ts";

export interface StoredRun {
  run: Run;
  problemIds: string[];
  results?: ResultRow[];
}

// In the API's own terms, so that a release that learns a new status or field reads old files the better for it.
const contents = z.object({
  run: summaryShape,
  problemIds: z.array(z.string()),
  results: z.array(resultRow).optional(),
});

export function encryptRun(
  cipher: KeyCipher,
  { run: { askedId, rawStatus, ...run }, problemIds, results }: StoredRun,
): Buffer {
  return cipher.encrypt(askedId, {
    run: { ...run, status: rawStatus },
    problemIds,
    results: results?.map(({ record }) => record),
  });
}

export function decryptRun(cipher: KeyCipher, runId: string, file: Buffer): StoredRun {
  const { run, problemIds, results } = contents.parse(cipher.decrypt(runId, file));
  return { run: runFrom(run, runId), problemIds, results };
}
