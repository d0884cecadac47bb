import type { ExecutionArgs } from "graphql";
import type { Plugin } from "graphql-yoga";
import { overloaded } from "../../limits/capacity.ts";
import type { Exchanges, OpenExchange } from "../exchanges.ts";
import type { Engine } from "../execution/engine.ts";

/** Runs operations on our engine, in place of Yoga's executor. */
export function useEngine(engine: Engine, exchanges: Exchanges): Plugin {
  async function execute(args: ExecutionArgs) {
    if (exchanges.life.reason) throw overloaded();
    // A creation goes on when its client leaves.
    const release = (args.contextValue as { exchange: OpenExchange }).exchange.hold();
    try {
      return await engine.execute(args);
    } finally {
      release();
    }
  }
  return {
    onExecute: ({ setExecuteFn }) => setExecuteFn(execute),
    onSubscribe: ({ setSubscribeFn }) => setSubscribeFn(engine.subscribe),
  };
}
