import type { Problem, ResultRow } from "../../api/lists.ts";
import type { Run } from "../../api/run.ts";
import type { PartValues } from "../../api/run-parts.ts";
import { heapBytesOf } from "../../base/heap-bytes.ts";

export interface Kept {
  solver: PartValues["solver"];
  problems: PartValues["problems"];
  problemSet: { problems: Problem[]; readAt: number };
  results: { rows: ResultRow[]; stage: string };
  /** `seenAt` is when the API last sent or listed the Run. */
  summary: { run: Run; problemIds: string[]; seenAt: number };
}

export type Kind = keyof Kept;

/** In the order in which they are given up: what is large and seldom selected goes first. */
const KINDS = ["solver", "problems", "problemSet", "results", "summary"] as const satisfies Kind[];
/** The large kinds get only a part, so that a process that reads many Runs is not always at its bound. */
const SHARES: Partial<Record<Kind, number>> = { solver: 1 / 8, problems: 1 / 8 };
const ENTRY_OVERHEAD_BYTES = 600;

/** What one key has in memory. It has no way to name another key's. */
export interface OwnMemory {
  get<Which extends Kind>(kind: Which, id: string): Kept[Which] | undefined;
  set<Which extends Kind>(kind: Which, id: string, value: Kept[Which]): void;
  delete(kind: Kind, id: string): void;
  clear(): void;
}

interface Entry {
  owner: string;
  id: string;
  value: unknown;
  bytes: number;
  /** Since it last came up for eviction. */
  wasUsed?: boolean;
}

/** Every key's entries of one kind. Maps and Sets keep their order, which here is that of eviction. */
class Section {
  bytes = 0;
  readonly #all = new Set<Entry>();
  readonly #owners = new Map<string, { entries: Map<string, Entry>; bytes: number }>();

  find(owner: string, id: string): Entry | undefined {
    return this.#owners.get(owner)?.entries.get(id);
  }

  entriesOf(owner: string): Iterable<Entry> {
    return this.#owners.get(owner)?.entries.values() ?? [];
  }

  add(entry: Entry): void {
    const own = this.#owners.get(entry.owner) ?? { entries: new Map(), bytes: 0 };
    this.#owners.set(entry.owner, own);
    own.entries.set(entry.id, entry);
    this.#all.add(entry);
    own.bytes += entry.bytes;
    this.bytes += entry.bytes;
  }

  remove(entry: Entry | undefined): void {
    const own = entry && this.#owners.get(entry.owner);
    if (!own) return;
    own.entries.delete(entry.id);
    this.#all.delete(entry);
    own.bytes -= entry.bytes;
    this.bytes -= entry.bytes;
    if (own.entries.size === 0) this.#owners.delete(entry.owner);
  }

  /**
   * The oldest goes, unless its owner has less here than the newcomer, who then gives up its own.
   * One that has been used goes to the back instead.
   */
  evictFor(newcomer: string): void {
    const [oldest] = this.#all;
    const [own] = this.entriesOf(newcomer);
    const bytesOf = (owner = "") => this.#owners.get(owner)?.bytes ?? 0;
    const entry = bytesOf(oldest?.owner) < bytesOf(newcomer) ? own : oldest;
    this.remove(entry);
    if (entry?.wasUsed) this.add(Object.assign(entry, { wasUsed: false }));
  }
}

/** What all keys keep in memory, under one bound on size. */
export class Memory {
  readonly #sections = Object.fromEntries(KINDS.map((kind) => [kind, new Section()])) as Record<
    Kind,
    Section
  >;

  constructor(private readonly maxBytes: number) {}

  of(owner: string): OwnMemory {
    const sections = this.#sections;
    return {
      get<Which extends Kind>(kind: Which, id: string) {
        const entry = sections[kind].find(owner, id);
        if (entry) entry.wasUsed = true;
        return entry?.value as Kept[Which] | undefined;
      },
      set: (kind, id, value) =>
        this.#set(kind, { owner, id, value, bytes: ENTRY_OVERHEAD_BYTES + heapBytesOf(value) }),
      delete: (kind, id) => sections[kind].remove(sections[kind].find(owner, id)),
      clear() {
        for (const kind of KINDS)
          for (const entry of sections[kind].entriesOf(owner)) sections[kind].remove(entry);
      },
    };
  }

  #set(kind: Kind, entry: Entry): void {
    const section = this.#sections[kind];
    section.remove(section.find(entry.owner, entry.id));
    if (entry.bytes > this.maxBytes) return;
    section.add(entry);
    while (section.bytes > this.maxBytes * (SHARES[kind] ?? 1)) section.evictFor(entry.owner);
    const sections = Object.values(this.#sections);
    for (const lowest of sections) {
      while (lowest.bytes > 0 && sections.reduce((sum, { bytes }) => sum + bytes, 0) > this.maxBytes) {
        lowest.evictFor(entry.owner);
      }
    }
  }
}
