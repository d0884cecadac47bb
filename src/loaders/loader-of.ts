import DataLoader from "dataloader";

const NOW = Promise.resolve();

/** A DataLoader that batches what is asked for in one go, without waiting for the next tick. */
export function batchLoaderOf<Key, Value>(
  load: (keys: readonly Key[]) => Promise<readonly (Value | Error)[]>,
  cacheKeyFn?: (key: Key) => unknown,
): DataLoader<Key, Value, unknown> {
  return new DataLoader(load, { batchScheduleFn: (dispatch) => NOW.then(dispatch), cacheKeyFn });
}

/**
 * The API has no batch routes, so a batch starts its reads side by side and answers with their promises.
 * DataLoader hands each on to its caller, so a slow or failed read touches no other.
 */
export function loaderOf<Key, Value>(load: (key: Key) => Promise<Value>, cacheKeyFn?: (key: Key) => unknown) {
  return batchLoaderOf<Key, Value>(async (keys) => keys.map((key) => load(key)) as Value[], cacheKeyFn);
}
