import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { MIB } from "../base/limits.ts";

const GARBAGE_BYTES = 56 * MIB;

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times the heap in use before it collects.
 * It takes that bound only as a share, and a small fixed share would have a small heap collected all the time.
 */
export function boundGarbage(): void {
  setInterval(() => {
    const percent = Math.ceil((100 * GARBAGE_BYTES) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${percent}`);
  }, 250).unref();
}
