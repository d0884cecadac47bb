import { Capacity } from "./capacity.ts";
import { type Bounds, LIMITS } from "./limits.ts";

/** Everything that all keys share. Other code only claims from a pool and releases. */
export function createPools(bounds: Bounds = LIMITS) {
  return {
    callsInFlight: new Capacity(bounds.callsInFlight, LIMITS.smallCallerCalls),
    bytesInFlight: new Capacity(bounds.bytesInFlight, LIMITS.smallCallerBytes, LIMITS.bytesPerKey),
    // Apart from `bytesInFlight`, since operations that hold all of theirs are waiting for these answers.
    arrivingBytes: new Capacity(LIMITS.arrivingBytes, LIMITS.smallCallerBytes),
    creations: new Capacity(LIMITS.creations, LIMITS.smallCallerCreations),
  };
}

export type Pools = ReturnType<typeof createPools>;
