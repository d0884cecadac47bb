import { expect, test } from "vitest";
import { usageResource } from "../../src/api/usage.ts";
import { Cancellation } from "../../src/base/cancellation.ts";
import { Callers } from "../../src/caller/callers.ts";
import { createPools } from "../../src/limits/pools.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { heldMb } from "../support/heap.ts";

/** How much more the heap holds after all the steps than after the first fifth of them. */
async function lateGrowthMb(count, step) {
  for (let n = 0; n < count / 5; n++) await step(n);
  const early = heldMb();
  for (let n = count / 5; n < count; n++) await step(n);
  return heldMb() - early;
}

test("memory levels off over 2,000 distinct large documents", async () => {
  const { query, api } = await gatewayFor();
  // Each comment is a token that the parsed document keeps: about 400 KB in all.
  const comments = "#\n".repeat(4_000);
  const growth = await lateGrowthMb(2_000, async (n) => {
    expect(await query(`${comments}query Q${n} { __typename }`)).toEqual({ data: { __typename: "Query" } });
  });
  expect(growth).toBeLessThan(16);
  expect(api.calls).toEqual([]);
});

// Below HTTP, where so many requests would take a minute. `npm run bench:interfaces` sends them whole.
test("memory levels off over 100,000 distinct keys, and a key in use is not evicted", async () => {
  const answered = {
    status: 200,
    rateLimit: { window: { remaining: 100, resetAt: Date.now() + 3_600_000 } },
  };
  let calls = 0;
  const api = {
    async read(_resource, _key, _cancellation, tries) {
      calls++;
      tries.begin()(answered);
      return usage();
    },
  };
  const callers = new Callers({ api, pools: createPools() }, { maxBytes: 2 ** 20 });
  const inUse = callers.lease("sair_in_use");
  const growth = await lateGrowthMb(100_000, async (n) => {
    const { caller, release } = callers.lease(`sair_${n}`);
    await caller.read(usageResource, { cancellation: new Cancellation(), isWatcher: false });
    release();
  });
  expect(growth).toBeLessThan(4);
  expect(calls).toBe(100_000);
  expect(callers.lease("sair_in_use").caller).toBe(inUse.caller);
});
