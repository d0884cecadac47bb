import { setImmediate as nextTurn, setTimeout as realDelay } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** Moves only the date, which then goes on ticking. */
export function jumpAhead(ms) {
  const now = Date.now();
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime(now + ms);
}

/** Takes over both clocks and setTimeout. Call it after the gateway has started, and give that a long deadline. */
export function manualClock() {
  vi.useFakeTimers({ toFake: ["Date", "performance", "setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  return {
    async advance(ms, stepMs) {
      for (let passed = 0; passed < ms; passed += stepMs) {
        await vi.advanceTimersByTimeAsync(stepMs);
        await realDelay(4);
      }
    },
    async until(isSo) {
      while (!isSo()) await realDelay(2);
    },
  };
}

/**
 * Lets the gateway and a scripted API in this process finish what they have to say to each other. Loopback
 * delivers within a turn of the event loop, so this holds however busy the machine is.
 */
export async function quiet(api, turns = 40) {
  for (let calm = 0, calls = api.calls.length; calm < turns; calm++) {
    await nextTurn();
    if (calls !== api.calls.length) [calm, calls] = [0, api.calls.length];
  }
}

/** A manual clock that lets every call end before it moves on. */
export function simulatedClock(api) {
  manualClock();
  return async function advance(ms, stepMs = 1_000, isDone = () => false) {
    await quiet(api);
    for (let passed = 0; passed < ms && !isDone(); passed += stepMs) {
      vi.advanceTimersByTime(stepMs);
      await quiet(api, 12);
    }
  };
}

/** A manual clock that goes from one timer to the next, so that each fires on time and idle hours pass quickly. */
export function exactClock(api) {
  manualClock();
  return async function advance(ms, isDone = () => false) {
    let isTimeUp = false;
    const timer = setTimeout(() => {
      isTimeUp = true;
    }, ms);
    await quiet(api);
    while (!isTimeUp && !isDone()) {
      vi.advanceTimersToNextTimer();
      await quiet(api, 12);
    }
    clearTimeout(timer);
  };
}
