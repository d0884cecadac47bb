import { expect, test } from "vitest";
import { codesOf } from "../../support/client.ts";
import { CREATE, input } from "../../support/creating.ts";
import { usage } from "../../support/fixtures.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { ok, raw, refuse } from "../../support/scripted-api.ts";

const refused = async (reply, usageReply) => {
  const { query, api } = await gatewayFor({ "POST /runs": reply, "/usage": usageReply });
  const [{ message, extensions }] = (await query(CREATE, { input })).errors;
  return { message, calls: api.called(), ...extensions };
};

test.each([
  [{ credits: { available: 0.1, reserved: 0 } }, "credits"],
  [{ quotas: { runsPerUtcDay: { used: 50, remaining: 0 } } }, "Runs have been created"],
])("a 429 with no time gets its cause and time from usage (%#)", async (changes, cause) => {
  expect(await refused(refuse(429, "DAILY"), ok(usage(changes)))).toMatchObject({
    code: "RATE_LIMITED",
    message: expect.stringContaining(cause),
    retryable: true,
    retryAt: "2026-10-06T00:00:00.000Z",
    calls: ["POST /runs", "/usage"],
  });
});

const blockedBy = (code, retryAt = null) =>
  ok(usage({ availability: { canCreateRun: false, blockers: [{ code, retryAt }] } }));

test.each([
  [refuse(403, "NO"), "PLAYGROUND_READ_ONLY", null, "FORBIDDEN", "takes no new Runs"],
  [refuse(403, "NO"), "ACCOUNT_DISABLED", null, "FORBIDDEN", "barred"],
  [refuse(403, "NO"), "UNDER_REPAIR", null, "FORBIDDEN", "under repair"],
  [refuse(409, "NO"), "PLATFORM_CAPACITY_EXCEEDED", "2026-10-05T13:00:00.000Z", "UPSTREAM_REJECTED", "full"],
  [refuse(422, "NO_MODELS_AVAILABLE"), "NO_MODELS_AVAILABLE", null, "BAD_USER_INPUT", "no model"],
])("a blocker explains a refusal (%#)", async (reply, blocker, retryAt, code, reason) => {
  const refusal = await refused(reply, blockedBy(blocker, retryAt));
  expect([refusal.code, refusal.retryable, refusal.retryAt ?? null]).toEqual([code, !!retryAt, retryAt]);
  expect(refusal.message).toContain(reason);
  expect(refusal.message).not.toMatch(/scopes|Correct/);
});

test.each([
  ["no blocker", refuse(403, "NO"), ok(usage({ credits: { available: 0.1 } })), "scopes", 2],
  ["no usage", refuse(403, "NO"), refuse(403, "NO"), "scopes", 2],
  ["a cause of its own", refuse(403, "INSUFFICIENT_SCOPE"), blockedBy("RUN_QUOTA_EXCEEDED"), "scopes", 1],
  ["bad input", refuse(422, "NO"), blockedBy("RUN_QUOTA_EXCEEDED"), "Correct", 1],
])("a refusal with %s keeps its own advice", async (_, reply, usageReply, advice, calls) => {
  const refusal = await refused(reply, usageReply);
  expect([refusal.message, refusal.calls.length]).toEqual([expect.stringContaining(advice), calls]);
});

test.each([
  ["usage shows no cause", ok(usage())],
  ["usage fails", refuse(500, "OOPS")],
  ["no day's allowance is enough", ok(usage({ credits: { available: 0.1, dailyAllowance: 0.1 } }))],
])("when %s, there is no time to give and it is not retryable", async (_, usageReply) => {
  const refusal = await refused(refuse(429, "DAILY"), usageReply);
  expect([refusal.code, refusal.retryable, refusal.retryAt]).toEqual(["RATE_LIMITED", false, undefined]);
});

test.each([
  [refuse(503, "BUSY", "The queue is draining."), "OUTCOME_UNKNOWN", "The queue is draining."],
  [raw(303, "", { location: "/runs/new" }), "OUTCOME_UNKNOWN", "may exist"],
  [raw(413, "<h1>Too large</h1>"), "UPSTREAM_REJECTED", "too large"],
])("a doubt or a plain refusal says what it is, and is not retryable (%#)", async (reply, code, words) => {
  expect(await refused(reply)).toMatchObject({
    code,
    message: expect.stringContaining(words),
    retryable: false,
    calls: ["POST /runs"],
  });
});

test.each([
  [{ problemIds: ["p1 p2"] }, '"p1 p2"'],
  [{ problemIds: ["p1,p2"] }, '"p1,p2"'],
  [{ problemIds: ["p1", "p2", " p1"] }, '"p1" twice'],
  [{ problemIds: ["p1", ""] }, "problemIds"],
  [{ allowedModels: ["m1 m2"] }, '"m1 m2"'],
  [{ solverCode: "" }, "solverCode"],
  [{ solverName: "\ud800" }, "solverName"],
  [{ idempotencyKey: " " }, "idempotencyKey"],
  [{ idempotencyKey: "k".repeat(256) }, "idempotencyKey"],
])("%j is refused by name, with no POST", async (changes, name) => {
  const { query, api } = await gatewayFor();
  const answer = await query(CREATE, { input: { ...input, ...changes } });
  expect([codesOf(answer), answer.errors[0].message, api.calls]).toEqual([
    ["BAD_USER_INPUT"],
    expect.stringContaining(name),
    [],
  ]);
});

test("once the API has refused the key, the mutation's other creations are not sent", async () => {
  const { query, api } = await gatewayFor({ "POST /runs": refuse(401, "NO") });
  const fields = ["a", "b", "c"].map((alias) => `${alias}: createRun(input: $input) { runId }`);
  const answer = await query(`mutation ($input: CreateRunInput!) { ${fields} }`, { input });
  expect([codesOf(answer), api.calls.length]).toEqual([Array(3).fill("UNAUTHENTICATED"), 1]);
});
