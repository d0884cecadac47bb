import DataLoader from "dataloader";
import type { Resource } from "../api/resource.ts";
import type { Run } from "../api/run.ts";
import { type Usage, usageResource } from "../api/usage.ts";
import { isFault } from "../base/fault.ts";
import type { Splicer } from "../base/json/splicer.ts";
import type { Caller, Reader } from "../caller/caller.ts";

export interface Operation extends Reader {
  /** Throws UNAUTHENTICATED without a usable key, so that only fields that call the API need one. */
  caller(): Caller;
  /** Present where the transport can take bytes. */
  splicer?: Splicer;
}

const NOW = Promise.resolve();

/**
 * The API has no batch routes, so a batch starts its reads side by side and answers with their promises.
 * DataLoader hands each on to its caller, so a slow or failed read touches no other.
 */
function loaderOf<Key, Value>(load: (key: Key) => Promise<Value>, cacheKeyFn: (key: Key) => string) {
  return new DataLoader<Key, Value, string>(async (keys) => keys.map(load) as Value[], {
    batchScheduleFn: (dispatch) => NOW.then(dispatch),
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
    this.#runs ??= loaderOf((id) => operation.caller().run(id, operation, () => this.usage()), String);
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
