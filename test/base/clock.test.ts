import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { fromWallTime, monotonicNow, toWallTime } from "../../src/base/clock.ts";
import { HOUR, manualClock } from "../support/clock.ts";

const interval = fc.record({
  awakeMs: fc.nat(HOUR),
  wallJumpMs: fc.oneof(fc.constant(0), fc.integer({ min: -24 * HOUR, max: 24 * HOUR })),
});

test("the monotonic clock counts time awake and time asleep, and never a wall clock that is set back", () => {
  manualClock();
  fc.assert(
    fc.property(interval, ({ awakeMs, wallJumpMs }) => {
      fc.pre(wallJumpMs >= 0 || wallJumpMs < -1_000);
      const before = monotonicNow();
      vi.advanceTimersByTime(awakeMs);
      vi.setSystemTime(Date.now() + wallJumpMs);
      const now = monotonicNow();
      expect(now - before).toBe(awakeMs + Math.max(wallJumpMs, 0));
      expect([toWallTime(now), fromWallTime(Date.now())]).toEqual([Date.now(), now]);
    }),
    { seed: 1 },
  );
});
