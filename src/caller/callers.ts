import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { busyTable } from "../base/busy-table.ts";
import { LIMITS } from "../base/limits.ts";
import { CallBudget } from "./call-budget.ts";
import { type Belongings, Caller, type CallerServices } from "./caller.ts";
import { Creations } from "./create/creations.ts";
import { NewRuns } from "./create/new-runs.ts";
import type { Disk } from "./kept/disk.ts";
import { Memory } from "./kept/memory.ts";
import { Shelf } from "./kept/shelf.ts";

type Standing = Pick<Belongings, "budget" | "newRuns">;

export interface Lease {
  caller: Caller;
  release(): void;
}

/**
 * The only road to a key's state. A key with an operation under way is never evicted. When its last one ends
 * the key itself is forgotten, and what remains is filed under its SHA-256 digest.
 */
export class Callers {
  readonly #active = busyTable<{ caller: Caller; standing: Standing; leases: number }>();
  readonly #idle = new LRUCache<string, Standing>({ max: LIMITS.idleKeys });
  readonly #creations = new Creations();
  readonly #memory: Memory;

  constructor(
    private readonly services: CallerServices,
    cacheMaxBytes: number,
    private readonly disk?: Disk,
  ) {
    this.#memory = new Memory(cacheMaxBytes);
  }

  lease(key: string): Lease {
    const owner = hash("sha256", key, "base64");
    const active = this.#active[owner] ?? this.#activate(owner, key);
    active.leases++;
    return {
      caller: active.caller,
      release: () => {
        if (--active.leases > 0) return;
        delete this.#active[owner];
        // Made-up keys have nothing to remember, and so can't push out those that do.
        const { budget, newRuns } = active.standing;
        if (budget.window || budget.isSpent || newRuns.ids.length > 0) this.#idle.set(owner, active.standing);
      },
    };
  }

  #activate(owner: string, key: string) {
    const standing = this.#idle.get(owner) ?? { budget: new CallBudget(), newRuns: new NewRuns() };
    const belongings = {
      budget: standing.budget,
      newRuns: standing.newRuns,
      shelf: new Shelf(this.#memory.of(owner), this.disk?.of(key)),
      ledger: this.#creations.of(owner),
    };
    const active = { caller: new Caller(key, belongings, this.services), standing, leases: 0 };
    this.#active[owner] = active;
    return active;
  }
}
