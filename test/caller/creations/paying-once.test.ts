import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Creations } from "../../../src/caller/creations/creations.ts";
import { createPools } from "../../../src/limits/pools.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, jumpAhead, MINUTE, quiet } from "../../support/clock.ts";
import { activeRun, usage } from "../../support/fixtures.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { drop, hang, inTurn, ok, raw, refuse } from "../../support/scripted-api.ts";

const input = { solverName: "mine", solverCode: "pass", allowedModels: ["m"], problemIds: ["p1", "p2"] };
const CREATE = "mutation ($input: CreateRunInput!) { createRun(input: $input) { runId isReplay } }";

/** Its API gives each POST a new id, or the replies given. */
async function creating(...replies) {
  const gateway = await gatewayFor();
  const { api } = gateway;
  const posts = () => api.callsTo("POST /runs");
  const created = (call) => ok({ runId: `run${posts().indexOf(call) + 1}` })(call);
  api.routes["POST /runs"] = inTurn(...replies, created);
  const send = (changes, client = gateway, text = CREATE) => {
    const leaving = new AbortController();
    const answer = client.query(text, { input: { ...input, ...changes } }, { signal: leaving.signal }).then(
      (result) => result.data.createRun ?? (result.errors ? codesOf(result) : result.data),
      () => "left",
    );
    return Object.assign(answer, { leave: () => leaving.abort() });
  };
  return { ...gateway, posts, created, send };
}

const fresh = (runId) => ({ runId, isReplay: false });
const replayed = (runId) => ({ runId, isReplay: true });

describe("with no help from the client", () => {
  test("a copy that comes while the first is in flight gets its Run", async () => {
    const { send, posts, created, api } = await creating(hang);
    const first = send();
    await expect.poll(posts).toHaveLength(1);
    const copy = send({ problemIds: [" p1", "p2 "] });
    await quiet(api);
    created(posts()[0]);
    expect([await first, await copy, posts().length]).toEqual([fresh("run1"), replayed("run1"), 1]);
  });

  test("a repeat after an answer, a twin field, another input and another key are new Runs", async () => {
    const { send, as, posts, api, created } = await creating();
    expect([await send(), await send()]).toEqual([fresh("run1"), fresh("run2")]);
    const twins =
      "mutation ($input: CreateRunInput!) { a: createRun(input: $input) { runId } b: createRun(input: $input) { runId } }";
    expect(await send({}, undefined, twins)).toEqual({ a: { runId: "run3" }, b: { runId: "run4" } });

    api.routes["POST /runs"] = hang;
    const sideBySide = [send(), send({ solverName: "other" }), send({}, as("sair_other"))];
    await expect.poll(posts).toHaveLength(7);
    posts().slice(4).forEach(created);
    expect((await Promise.all(sideBySide)).map(({ isReplay }) => isReplay)).toEqual([false, false, false]);
  });

  test.each([
    [50_000, replayed("run1"), fresh("run2")],
    [61_000, fresh("run2"), fresh("run3")],
  ])(
    "%i ms after an answer was lost, the request again gets %j, and once more %j",
    async (wait, ...expected) => {
      const { send, posts, created, api } = await creating(hang);
      const lost = send();
      await expect.poll(posts).toHaveLength(1);
      lost.leave();
      await quiet(api);
      created(posts()[0]);
      await quiet(api);
      jumpAhead(wait);
      expect([await send(), await send()]).toEqual(expected);
    },
  );

  test.each([
    ["a doubt is replayed", drop, ["OUTCOME_UNKNOWN"], 1],
    ["a refusal is not", refuse(422, "NO"), fresh("run2"), 2],
  ])("after a lost answer, %s", async (_, reply, expected, postCount) => {
    const { send, posts, api } = await creating(hang);
    const lost = send();
    await expect.poll(posts).toHaveLength(1);
    lost.leave();
    await quiet(api);
    reply(posts()[0]);
    await quiet(api);
    expect([await send(), posts().length]).toEqual([expected, postCount]);
  });

  test("a copy that lags behind the first one's answer still creates nothing", async () => {
    const { query, posts, created, api } = await creating(hang);
    api.routes["/usage"] = hang;
    const text = (first) =>
      `mutation ($input: CreateRunInput!) { a: createRun(input: $input) { ${first} } b: createRun(input: $input) { runId } }`;
    const [quick, slow] = ["runId", "usage { id }"].map((first) => query(text(first), { input }));
    await expect.poll(posts).toHaveLength(1);
    await quiet(api);
    created(posts()[0]);
    expect((await quick).data.b.runId).toBe("run2");
    api.callsTo("/usage").forEach(ok(usage()));
    expect([(await slow).data.b.runId, posts().length]).toEqual(["run2", 2]);
  });
});

describe("with an idempotency key", () => {
  const keyed = { idempotencyKey: "mine ◇" };

  test("the first Run comes back for 24 hours, and the API never sees the key", async () => {
    const { send, posts } = await creating();
    expect(await send(keyed)).toEqual(fresh("run1"));
    jumpAhead(24 * HOUR - MINUTE);
    expect(await send({ idempotencyKey: " mine ◇\r\n" })).toEqual(replayed("run1"));
    jumpAhead(2 * MINUTE);
    expect(await send(keyed)).toEqual(fresh("run2"));
    expect(posts().map(({ body }) => JSON.parse(body))).toEqual([input, input]);
    expect(JSON.stringify(posts()[0].headers)).not.toContain("mine");
  });

  test("a doubt stays a doubt, and a refusal gets a new try", async () => {
    const { send, posts } = await creating(drop, refuse(422, "NO"));
    expect([await send(keyed), await send(keyed), posts().length]).toEqual([
      ["OUTCOME_UNKNOWN"],
      ["OUTCOME_UNKNOWN"],
      1,
    ]);
    const other = { idempotencyKey: "other" };
    expect([await send(other), await send(other)]).toEqual([["BAD_USER_INPUT"], fresh("run3")]);
  });

  test("it belongs to one input and one API key, and different ones are different Runs", async () => {
    const { send, as, posts } = await creating();
    await send(keyed);
    expect(await send({ ...keyed, solverCode: "other" })).toEqual(["BAD_USER_INPUT"]);
    expect(await send(keyed, as("sair_other"))).toEqual(fresh("run2"));
    await Promise.all(["a", "b"].map((idempotencyKey) => send({ idempotencyKey })));
    expect(posts()).toHaveLength(4);
  });

  // Below HTTP, where a thousand creations would take seconds.
  test("a full store refuses before sending, evicts nothing early, and leaves other keys alone", async () => {
    const creations = new Creations(createPools().creations);
    let sent = 0;
    const once = (owner, idempotencyKey) =>
      creations.of(owner).once(input, { idempotencyKey, place: "" }, {}, async () => `run${++sent}`);
    for (let index = 0; index < 1_000; index++) await once("me", `${index}`);
    await expect(once("me", "more")).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
    expect([await once("me", "0"), await once("you", "0")]).toEqual([replayed("run1"), fresh("run1001")]);
    jumpAhead(24 * HOUR + 1);
    expect(await once("me", "more")).toEqual(fresh("run1002"));
  });
});

test("re-sends, disconnects and API faults never double an intent, and never lose one", async () => {
  const { send, as, posts, created, api } = await creating();
  api.routes["POST /runs"] = hang;
  const step = fc.record({
    action: fc.constantFrom("send", "send", "send", "leave", "succeed", "succeed", "doubt", "refuse", "wait"),
    intent: fc.constantFrom("a", "b", "keyed"),
  });
  const replies = { succeed: created, doubt: refuse(503, "BUSY"), refuse: refuse(422, "NO") };
  let [round, replays] = [0, 0];
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 24 }), async (steps) => {
      const client = as(`sair_${round++}`);
      // For each intent: the POST that a request should get now, its outcome, and the requests waiting for it.
      const model = {};
      let expectedPosts = posts().length;
      async function answer(intent, action) {
        const open = model[intent];
        if (!open || open.outcome) return;
        const runId = `run${posts().indexOf(open.post) + 1}`;
        open.outcome = { succeed: { runId }, doubt: ["OUTCOME_UNKNOWN"], refuse: ["BAD_USER_INPUT"] }[action];
        replies[action](open.post);
        for (const waiting of open.waiting) expect(await waiting).toMatchObject(open.outcome);
        if (action === "refuse" || (intent !== "keyed" && open.waiting.length > 0)) delete model[intent];
      }
      for (const { action, intent } of steps) {
        const open = model[intent];
        if (action === "send") {
          const request = send(
            { solverName: intent, idempotencyKey: intent === "keyed" ? "k" : null },
            client,
          );
          if (!open) {
            await expect.poll(posts).toHaveLength(++expectedPosts);
            model[intent] = { post: posts().at(-1), waiting: [request] };
          } else if (open.outcome) {
            replays++;
            expect(await request).toMatchObject(open.outcome);
            if (intent !== "keyed") delete model[intent];
          } else {
            open.waiting.push(request);
          }
        } else if (action === "leave" && !open?.outcome) {
          for (const request of open?.waiting.splice(0) ?? []) request.leave();
        } else if (action === "wait") {
          jumpAhead(MINUTE + 1_000);
          for (const name of ["a", "b"]) if (model[name]?.outcome) delete model[name];
        } else if (action in replies) {
          await answer(intent, action);
        }
        await quiet(api);
        expect(posts()).toHaveLength(expectedPosts);
      }
      for (const intent of Object.keys(model)) await answer(intent, "succeed");
    }),
    { seed: 10, numRuns: 100, endOnFailure: true },
  );
  expect(replays).toBeGreaterThan(20);
});

describe("refusals", () => {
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
    [
      refuse(409, "NO"),
      "PLATFORM_CAPACITY_EXCEEDED",
      "2026-10-05T13:00:00.000Z",
      "UPSTREAM_REJECTED",
      "full",
    ],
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
    [{ idempotencyKey: "k".repeat(201) }, "idempotencyKey"],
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
});

test("a subscription waits for a Run that this key has just created, and for no other", async () => {
  const { send, subscribe, as, api } = await creating();
  await send();
  const watch = 'subscription { runUpdated(id: "run1") { status results { totalCount } } }';
  expect((await as("sair_other").subscribe(watch).ended).map(codesOf)).toEqual([["NOT_FOUND"]]);
  const gone = refuse(404, "NOT_FOUND");
  api.routes["/runs/run1"] = inTurn(gone, gone, ok(activeRun("run1")));
  api.routes["/runs/run1/results"] = inTurn(gone, ok({ items: [] }));
  const stream = subscribe(watch);
  await expect
    .poll(() => stream.events)
    .toEqual([{ data: { runUpdated: { status: "RUNNING", results: { totalCount: 0 } } } }]);
});
