/** Two readings of the clocks are never taken at quite the same moment. */
const TOLERANCE_MS = 1_000;

let lastWall = Date.now();
let lastUptime = performance.now();
/** How far the wall clock has been set back since this process started. */
let setBackMs = 0;

/**
 * Milliseconds on a clock that never goes back, for durations and deadlines. `performance.now()` alone won't do:
 * on Linux it stops while a laptop sleeps, and the API's day does not.
 */
export function monotonicNow(): number {
  const wall = Date.now();
  const uptime = performance.now();
  const lostMs = uptime - lastUptime - (wall - lastWall);
  if (wall < lastWall || lostMs > TOLERANCE_MS) setBackMs += Math.max(Math.round(lostMs), lastWall - wall);
  lastWall = wall;
  lastUptime = uptime;
  return wall + setBackMs;
}

/** The epoch milliseconds that the wall clock, as it is set now, gives to a monotonic time. */
export function toWallTime(time: number): number {
  monotonicNow();
  return time - setBackMs;
}

export function fromWallTime(epochMs: number): number {
  monotonicNow();
  return epochMs + setBackMs;
}
