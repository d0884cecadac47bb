/** What is remembered about one creation. docs/creating.md has the format, which every release must read. */
import { z } from "zod";
import type { KeyCipher } from "../key-cipher.ts";

const outcomeShape = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("created"), runId: z.string(), at: z.number() }),
  z.object({
    kind: z.literal("unknown"),
    message: z.string().optional(),
    upstreamStatus: z.number().optional(),
    upstreamCode: z.string().optional(),
  }),
  z.object({ kind: z.literal("refused") }),
]);

/** Times are epoch milliseconds, since other processes read them. */
const recordShape = z.object({
  id: z.string(),
  /** Shared by the creations of one request and of its copies. */
  requestId: z.string(),
  /** Absent only when the file can't be decrypted. */
  inputDigest: z.string().optional(),
  hasIdempotencyKey: z.boolean(),
  startedAt: z.number(),
  /** With no outcome by then, the process that was sending it is taken to have died. */
  deadline: z.number(),
  expiresAt: z.number(),
  outcome: outcomeShape.optional(),
});

export type Outcome = z.output<typeof outcomeShape>;
export type CreationRecord = z.output<typeof recordShape>;

/** Where a record is filed. Two creations with one address are copies of each other. */
export class RecordAddress {
  /** Stands for the SAIR key. */
  readonly owner: string;
  readonly name: string;
  readonly #label: string;

  constructor(
    private readonly cipher: KeyCipher,
    identity: unknown[],
  ) {
    this.#label = JSON.stringify(["creation", ...identity]);
    this.owner = cipher.folder;
    this.name = cipher.nameOf(this.#label);
  }

  /** One line of a record's file. The expiry is in the clear, so that it can be deleted without its key. */
  encode(record: CreationRecord): string {
    return `${record.expiresAt} ${this.cipher.encrypt(this.#label, record).toString("base64")}\n`;
  }

  /** The last line that is whole. If none is, a Run may still have been paid for, so the outcome is unknown. */
  decode(id: string, text: string): CreationRecord {
    for (const line of text.trimEnd().split("\n").reverse()) {
      try {
        const encrypted = Buffer.from(line.slice(line.indexOf(" ") + 1), "base64");
        return recordShape.parse(this.cipher.decrypt(this.#label, encrypted));
      } catch {
        // It is being written, or a crash cut it short.
      }
    }
    const times = { startedAt: 0, deadline: 0, expiresAt: 0 };
    return { id, requestId: id, hasIdempotencyKey: false, ...times, outcome: { kind: "unknown" } };
  }
}

/** The expiry on the last line that has one. */
export function expiryIn(text: string): number | undefined {
  const last = text.match(/^\d+ /gm)?.at(-1);
  return last === undefined ? undefined : Number(last);
}
