import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { usageResource } from "../api/usage.ts";
import { busyTable } from "../base/busy-table.ts";
import type { Cancellation } from "../base/cancellation.ts";
import { isFault } from "../base/fault.ts";
import { LIMITS } from "../limits/limits.ts";
import { Archives, type StorageOptions } from "./archive/archives.ts";
import { CallBudget } from "./call-budget.ts";
import { Caller, type CallerServices, type KeyState } from "./caller.ts";
import { Creations } from "./creations/creations.ts";
import { NewRuns } from "./creations/new-runs.ts";
import { RecordStore } from "./creations/record-store.ts";
import { RetryAllowance } from "./retry-allowance.ts";

export interface Lease {
  caller: Caller;
  release(): void;
}

/**
 * Hands out each key's state. A key with an operation under way is never evicted. When its last operation ends,
 * the key itself is dropped, and its state is remembered under its SHA-256 digest.
 */
export class Callers {
  readonly #active = busyTable<{ caller: Caller; state: KeyState; leases: number }>();
  readonly #idle = new LRUCache<string, Pick<KeyState, "budget" | "newRuns">>({ max: LIMITS.idleKeys });
  /** During an outage made-up keys spend retries too. In `#idle`, they would evict real keys' budgets. */
  readonly #idleRetries = new LRUCache<string, RetryAllowance>({ max: LIMITS.idleKeys });
  readonly #services: CallerServices;
  readonly #archives: Archives;
  readonly #records: RecordStore;

  constructor(services: Omit<CallerServices, "creations">, storage: StorageOptions) {
    const { log, folder, apiAddress } = storage;
    this.#records = new RecordStore(services.pools.creations, log, folder);
    const creations = new Creations({ store: this.#records, apiAddress, timeoutMs: services.timeoutMs });
    this.#services = { ...services, creations };
    this.#archives = new Archives(storage);
  }

  /** Resolves once all that is to be stored has been written. */
  async close(): Promise<void> {
    await Promise.all([this.#archives.flush(), this.#records.flush()]);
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
        active.state.archive.indexFile.saveIfBehind();
        this.#remember(owner, active.state);
      },
    };
  }

  /** Asks the API about a key that it has not yet accepted, and ends the wait if it refuses the key. */
  cancelIfKeyIsRefused(key: string, waiting: Cancellation): void {
    const { caller, release } = this.lease(key);
    waiting.onCancel(release);
    if (caller.isKnownToWork) return;
    caller
      .read(usageResource, { cancellation: waiting, isWatcher: false, isEarly: true })
      .catch((error: unknown) => isFault(error, "UNAUTHENTICATED") && waiting.cancel(error));
  }

  #activate(owner: string, key: string) {
    const idle = this.#idle.get(owner);
    const state: KeyState = {
      budget: idle?.budget ?? new CallBudget(),
      newRuns: idle?.newRuns ?? new NewRuns(),
      retries: this.#idleRetries.get(owner) ?? new RetryAllowance(),
      archive: this.#archives.open(owner, key),
    };
    const active = { caller: new Caller(key, state, this.#services), state, leases: 0 };
    this.#active[owner] = active;
    return active;
  }

  /** Only state that differs from a new key's is worth a place, so a key that the API refuses takes none. */
  #remember(owner: string, { budget, newRuns, retries }: KeyState): void {
    const hasNewRuns = newRuns.ids.length + newRuns.unlisted.length > 0;
    if (budget.window || budget.isSpent || hasNewRuns) this.#idle.set(owner, { budget, newRuns });
    if (retries.isFull) this.#idleRetries.delete(owner);
    else this.#idleRetries.set(owner, retries);
  }
}
