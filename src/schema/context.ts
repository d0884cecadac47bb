import DataLoader from "dataloader";
import { isFault } from "../base/fault.ts";
import type { Splicer } from "../base/splicer.ts";
import type { Caller, Reader } from "../caller/caller.ts";
import type { Resource } from "../playground/resource.ts";
import { type Run, withoutBulk } from "../playground/run.ts";
import { type Usage, usageResource } from "../playground/usage.ts";

export interface Operation extends Reader {
  /** Throws UNAUTHENTICATED without a usable key, so that only fields that call the API need one. */
  caller(): Caller;
  /** Whether any selected field needs a Run's solver or problems. */
  selectsBulk: boolean;
  /** Present where the transport can take bytes. */
  splicer?: Splicer;
}

/** The API has no batch routes, so keys load one by one, and a slow one holds up no other. */
function loaderOf<Key, Value>(load: (key: Key) => Promise<Value>, cacheKeyFn: (key: Key) => string) {
  return new DataLoader<Key, Value, string>((keys) => Promise.all(keys.map(async (key) => load(key))), {
    batch: false,
    batchScheduleFn: queueMicrotask,
    cacheKeyFn,
  });
}

/** What resolvers see: one set of loaders, for one query, one mutation or one event of a subscription. */
export class Context {
  #resources: DataLoader<Resource<unknown>, unknown, string> | undefined;
  #runs: DataLoader<string, Run, string> | undefined;

  constructor(readonly operation: Operation) {}

  load<Value>(resource: Resource<Value>): Promise<Value> {
    const { operation } = this;
    this.#resources ??= loaderOf(
      (wanted) => operation.caller().read(wanted, operation),
      (wanted) => wanted.path,
    );
    return this.#resources.load(resource) as Promise<Value>;
  }

  usage(): Promise<Usage> {
    return this.load(usageResource);
  }

  run(runId: string): Promise<Run> {
    const { operation } = this;
    this.#runs ??= loaderOf(async (id) => {
      const run = await operation.caller().run(id, operation, () => this.usage());
      return operation.selectsBulk ? run : withoutBulk(run);
    }, String);
    return this.#runs.load(runId.trim());
  }

  runOrNull(runId: string): Promise<Run | null> {
    return this.run(runId).catch((error: unknown) => {
      if (isFault(error, "NOT_FOUND")) return null;
      throw error;
    });
  }

  clearLoaders(): void {
    this.#resources = undefined;
    this.#runs = undefined;
  }
}
