import type { Problem, ResultRow } from "../../api/lists.ts";
import type { PartValues } from "../../api/run-parts.ts";
import { heapBytesOf } from "../../base/heap-bytes.ts";

export interface Cached {
  solver: PartValues["solver"];
  /** Of an active Run that is watched. A finished Run's are in its key's index. */
  problems: PartValues["problems"];
  problemSet: { problems: Problem[]; readAt: number };
  /** A Run's results with their text, as of one stage of the Run. */
  rows: { rows: ResultRow[]; stage: string };
}

export type Kind = keyof Cached;

/** Each kind's share of CACHE_MAX_MB, in the order in which they make way for archives. */
const SHARES: Record<Kind, number> = { solver: 1 / 8, problems: 1 / 8, rows: 1 / 4, problemSet: 1 / 4 };
const KINDS = Object.keys(SHARES) as Kind[];
const ENTRY_OVERHEAD_BYTES = 600;

/** What one key has cached. It has no way to name another key's. */
export interface KeyCache {
  get<Which extends Kind>(kind: Which, id: string): Cached[Which] | undefined;
  set<Which extends Kind>(kind: Which, id: string, value: Cached[Which]): void;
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

/** What all keys cache, in the memory that their archives leave free. */
export class Cache {
  #reservedBytes = 0;
  readonly #sections = Object.fromEntries(KINDS.map((kind) => [kind, new Section()])) as Record<
    Kind,
    Section
  >;

  constructor(private readonly maxBytes: number) {}

  of(owner: string): KeyCache {
    const sections = this.#sections;
    return {
      get<Which extends Kind>(kind: Which, id: string) {
        const entry = sections[kind].find(owner, id);
        if (entry) entry.wasUsed = true;
        return entry?.value as Cached[Which] | undefined;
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
    const share = this.maxBytes * SHARES[kind];
    if (entry.bytes > share) return;
    section.add(entry);
    while (section.bytes > share) section.evictFor(entry.owner);
    this.leaveFree(this.#reservedBytes, entry.owner);
  }

  /** Shrinks so that `bytes` of the bound are free for other use. `newcomer` is the key that needs the space. */
  leaveFree(bytes: number, newcomer: string): void {
    this.#reservedBytes = bytes;
    const sections = Object.values(this.#sections);
    const isOver = () => sections.reduce((sum, section) => sum + section.bytes, bytes) > this.maxBytes;
    for (const section of sections) while (section.bytes > 0 && isOver()) section.evictFor(newcomer);
  }
}
