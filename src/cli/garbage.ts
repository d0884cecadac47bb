import { getHeapStatistics, setFlagsFromString } from "node:v8";

// Not imported from limits.ts, which would load graphql before main.ts has set NODE_ENV.
const MIB = 2 ** 20;
const GARBAGE_BYTES = 56 * MIB;
const LEAST_PERCENT = 12;
/** Once the process needs more than this beside its cache, memory is worth more than the CPU that saving it takes. */
const USUAL_WORKING_MIB = 256;

/** On a machine with memory to spare, V8 saves CPU by holding memory that we don't use. This bounds how much. */
export function boundGarbage(cacheMib: number): void {
  // Bun has no V8 flags.
  if (process.versions.bun) return;
  setInterval(() => {
    const isTight = process.memoryUsage.rss() > (USUAL_WORKING_MIB + cacheMib) * MIB;
    // Garbage would grow to three times the heap in use. V8 only takes a percentage, so we keep adjusting that.
    const bytes = isTight ? GARBAGE_BYTES / 2 : GARBAGE_BYTES;
    const percent = Math.ceil((100 * bytes) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.max(percent, LEAST_PERCENT)}`);
    // Without this flag V8 compacts only pages that are mostly empty, and under load the gaps reach 70 MB.
    setFlagsFromString(isTight ? "--optimize-for-size" : "--no-optimize-for-size");
  }, 250).unref();
}
