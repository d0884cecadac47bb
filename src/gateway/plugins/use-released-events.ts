import type { ExecutionResult } from "graphql";
import { isAsyncIterable, mapAsyncIterator, type Plugin } from "graphql-yoga";

/**
 * Yoga's executor holds on to each stream's last result, which for thousands of subscribers is hundreds of MB. This
 * passes on a copy and empties the original. It wraps only Yoga's executor: a plugin's may share its results.
 */
export function useReleasedEvents(): Plugin {
  return {
    onSubscribe({ subscribeFn, setSubscribeFn }) {
      setSubscribeFn(async (args) => {
        const results = await subscribeFn(args);
        return isAsyncIterable<ExecutionResult>(results) ? mapAsyncIterator(results, takeData) : results;
      });
    },
  };
}

function takeData(result: ExecutionResult): ExecutionResult {
  const copy = { ...result };
  result.data = null;
  return copy;
}
