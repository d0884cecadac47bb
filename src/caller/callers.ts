import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { busyTable } from "../base/busy-table.ts";
import { LIMITS } from "../limits/limits.ts";
import { Archives, type StorageOptions } from "./archive/archives.ts";
import { CallBudget } from "./call-budget.ts";
import { Caller, type CallerServices, type KeyState } from "./caller.ts";
import { Creations } from "./creations/creations.ts";
import { NewRuns } from "./creations/new-runs.ts";

type Standing = Pick<KeyState, "budget" | "newRuns">;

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
  readonly #creations: Creations;
  readonly #archives: Archives;

  constructor(
    private readonly services: CallerServices,
    storage: StorageOptions,
  ) {
    this.#creations = new Creations(services.pools.creations);
    this.#archives = new Archives(storage);
  }

  /** Resolves once all that is to be stored has been written. */
  close(): Promise<void> {
    return this.#archives.flush();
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
    const state = {
      budget: standing.budget,
      newRuns: standing.newRuns,
      archive: this.#archives.open(owner, key),
      ledger: this.#creations.of(owner),
    };
    const active = { caller: new Caller(key, state, this.services), standing, leases: 0 };
    this.#active[owner] = active;
    return active;
  }
}
