/** The format of CACHE_DIR, which docs/freshness.md describes. Every later release must read what this one wrote. */
import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { z } from "zod";
import { type ResultRow, resultRow } from "../../api/lists.ts";
import { type Run, runFrom } from "../../api/run.ts";
import { summaryShape } from "../../api/run-shape.ts";

const FORMAT_VERSION = Buffer.of(1);
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HEAD_BYTES = FORMAT_VERSION.length + NONCE_BYTES;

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

/** Names and seals one key's files. Nothing about them can be worked out without that key. */
export class Seal {
  readonly folder: string;
  readonly #nameSecret: Buffer;
  readonly #contentSecret: Buffer;

  constructor(key: string, apiAddress: string) {
    const derive = (purpose: string) =>
      Buffer.from(hkdfSync("sha256", key, apiAddress, `sair-graphql ${purpose}`, 32));
    this.folder = derive("folder").toString("hex", 0, 16);
    this.#nameSecret = derive("names");
    this.#contentSecret = derive("contents");
  }

  fileName(runId: string): string {
    return `${createHmac("sha256", this.#nameSecret).update(runId).digest("hex").slice(0, 32)}.run`;
  }

  close({ run: { askedId, rawStatus, ...run }, problemIds, results }: StoredRun): Buffer {
    const text = JSON.stringify({
      run: { ...run, status: rawStatus },
      problemIds,
      results: results?.map(({ record }) => record),
    });
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#contentSecret, nonce).setAAD(boundTo(askedId));
    return Buffer.concat([FORMAT_VERSION, nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  }

  /** Throws unless the file is whole, and was written in this format, with this key, for this Run. */
  open(runId: string, file: Buffer): StoredRun {
    if (file[0] !== FORMAT_VERSION[0]) throw new Error("Unknown format");
    const nonce = file.subarray(FORMAT_VERSION.length, HEAD_BYTES);
    const decipher = createDecipheriv("aes-256-gcm", this.#contentSecret, nonce, {
      authTagLength: TAG_BYTES,
    });
    decipher.setAAD(boundTo(runId)).setAuthTag(file.subarray(-TAG_BYTES));
    const text = Buffer.concat([decipher.update(file.subarray(HEAD_BYTES, -TAG_BYTES)), decipher.final()]);
    const { run, problemIds, results } = contents.parse(JSON.parse(text.toString()));
    return { run: runFrom(run, runId), problemIds, results };
  }
}

function boundTo(runId: string): Buffer {
  return Buffer.concat([FORMAT_VERSION, Buffer.from(runId)]);
}
