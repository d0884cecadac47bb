import DataLoader from "dataloader";

const NOW = Promise.resolve();

/**
 * The API has no batch routes, so a batch starts its reads side by side and answers with their promises.
 * DataLoader hands each on to its caller, so a slow or failed read touches no other.
 */
export function loaderOf<Key, Value>(load: (key: Key) => Promise<Value>, cacheKeyFn: (key: Key) => string) {
  return new DataLoader<Key, Value, string>(async (keys) => keys.map(load) as Value[], {
    batchScheduleFn: (dispatch) => NOW.then(dispatch),
    cacheKeyFn,
  });
}
