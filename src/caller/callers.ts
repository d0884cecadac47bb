import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { busyTable } from "../base/busy-table.ts";
import { CallBudget } from "./call-budget.ts";
import { Caller, type CallerServices } from "./caller.ts";
import { FinishedRuns } from "./finished-runs.ts";

const MAX_IDLE_BUDGETS = 10_000;

export interface Lease {
  caller: Caller;
  release(): void;
}

/**
 * The only road to a key's state. A key with an operation under way is never evicted. When its last one ends
 * the key itself is forgotten, and what remains (budget, finished Runs) is filed under its SHA-256 digest.
 */
export class Callers {
  readonly #active = busyTable<{ caller: Caller; budget: CallBudget; leases: number }>();
  readonly #idleBudgets = new LRUCache<string, CallBudget>({ max: MAX_IDLE_BUDGETS });
  readonly #finishedRuns: FinishedRuns;

  constructor(
    private readonly services: CallerServices,
    cacheMaxBytes: number,
  ) {
    this.#finishedRuns = new FinishedRuns(cacheMaxBytes);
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
        if (active.budget.isWorthKeeping) this.#idleBudgets.set(owner, active.budget);
      },
    };
  }

  forgetFinishedRuns(): void {
    this.#finishedRuns.clear();
  }

  #activate(owner: string, key: string) {
    const budget = this.#idleBudgets.get(owner) ?? new CallBudget();
    const caller = new Caller(key, budget, this.#finishedRuns.shelfOf(owner), this.services);
    const active = { caller, budget, leases: 0 };
    this.#active[owner] = active;
    return active;
  }
}
