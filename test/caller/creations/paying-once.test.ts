import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { codesOf } from "../../support/client.ts";
import { HOUR, jumpAhead, MINUTE, quiet } from "../../support/clock.ts";
import { CREATE, creating, fresh, input, replayed } from "../../support/creating.ts";
import { activeRun, usage } from "../../support/fixtures.ts";
import { drop, hang, inTurn, ok, refuse } from "../../support/scripted-api.ts";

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

  test.each([{ problemIds: ["p3", "p4"] }, { solverCode: "other" }, { allowedModels: ["n"] }])(
    "two creations at the same moment that differ only in %j are two Runs",
    async (changes) => {
      const { send, posts, created } = await creating(hang, hang);
      const both = [send(), send(changes)];
      await expect.poll(posts).toHaveLength(2);
      posts().forEach(created);
      expect(await Promise.all(both)).toEqual(expect.arrayContaining([fresh("run1"), fresh("run2")]));
    },
  );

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
});

describe("with an Idempotency-Key header", () => {
  const header = (value) => ({ headers: { "Idempotency-Key": value } });

  test("bare, quoted or in the input, it is one key and one Run, and the API never sees it", async () => {
    const { query, send, posts } = await creating();
    const ask = async (value, changes?) =>
      (await query(CREATE, { input: { ...input, ...changes } }, header(value))).data.createRun;
    const idempotencyKey = 'my "first" try';
    expect(await ask(idempotencyKey)).toEqual(fresh("run1"));
    expect([
      await ask(idempotencyKey),
      await ask(JSON.stringify(idempotencyKey)),
      await ask(idempotencyKey, { idempotencyKey }),
      await ask(idempotencyKey, { idempotencyKey: null }),
      await send({ idempotencyKey }),
    ]).toEqual(Array(5).fill(replayed("run1")));
    expect(await ask("k".repeat(255))).toEqual(fresh("run2"));
    expect(posts().map(({ headers }) => headers["idempotency-key"])).toEqual([undefined, undefined]);
  });

  const two =
    "a: createRun(input: $input) { runId } ...on Mutation { b: createRun(input: $input) { runId } }";

  test.each([
    ["differs from the input's key", "a", CREATE, { idempotencyKey: "b" }, 1],
    ["would cover two creations", "a", `mutation ($input: CreateRunInput!) { ${two} }`, {}, 2],
    ["is empty", '""', CREATE, {}, 1],
    ["is too long", "k".repeat(256), CREATE, {}, 1],
  ])("one that %s is refused by name, with nothing sent", async (_, value, text, changes, count) => {
    const { query, api } = await creating();
    const answer = await query(text, { input: { ...input, ...changes } }, header(value));
    expect([codesOf(answer), api.calls]).toEqual([Array(count).fill("BAD_USER_INPUT"), []]);
    expect(answer.errors[0].message).toContain("Idempotency-Key header");
  });

  test("a query ignores it, and a skipped creation is not counted", async () => {
    const { query, api } = await creating();
    api.routes["/usage"] = ok(usage());
    expect(await query("{ usage { id } }", {}, header(""))).toEqual({ data: { usage: { id: "usage" } } });
    const text = `mutation ($input: CreateRunInput!) { __typename ${two.replace("Mutation", "Mutation @skip(if: true)")} }`;
    expect((await query(text, { input }, header("a"))).data.a).toEqual({ runId: "run1" });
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
