import { getHeapStatistics, setFlagsFromString } from "node:v8";

// Not imported from limits.ts, which would load graphql before main.ts has set NODE_ENV.
const MIB = 2 ** 20;
const USUAL_GARBAGE_BYTES = 56 * MIB;
/** From here on, memory is worth more than the CPU that collecting sooner takes. */
const TIGHT_RESIDENT_BYTES = 400 * MIB;
const LEAST_PERCENT = 12;

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times the heap in use before it collects.
 * We want about 56 MiB at most. V8 only takes a percentage of the heap, so this keeps adjusting that percentage.
 */
export function boundGarbage(): void {
  // Bun has no V8 flags.
  if (process.versions.bun) return;
  setInterval(() => {
    const bytes = USUAL_GARBAGE_BYTES / (process.memoryUsage.rss() < TIGHT_RESIDENT_BYTES ? 1 : 3);
    const percent = Math.ceil((100 * bytes) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.max(percent, LEAST_PERCENT)}`);
  }, 250).unref();
}
