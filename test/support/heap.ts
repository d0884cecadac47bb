import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

setFlagsFromString("--expose-gc");
export const collectGarbage = runInNewContext("gc");

/** What this process's heap still holds after a collection. */
export function heldMb() {
  collectGarbage();
  return process.memoryUsage().heapUsed / 2 ** 20;
}
