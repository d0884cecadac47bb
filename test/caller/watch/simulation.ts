import { readdirSync, readFileSync } from "node:fs";
import { parse, print, separateOperations } from "graphql";
import { expect, vi } from "vitest";
import { callLimit, fakeAccount, runOf } from "../../support/account.ts";
import { exactClock, HOUR } from "../../support/clock.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { ok } from "../../support/scripted-api.ts";

export const DAY = 24 * HOUR;
export const HISTORY =
  "subscription { runsUpdated(first: 10) { edges { runId node { status credits { charged } } } } }";
export const USAGE = "subscription { usageUpdated { credits { available reserved } } }";
const CREATE = `mutation ($name: String!) {
  createRun(input: { solverName: $name, solverCode: "x", allowedModels: [], problemIds: ["p0"] }) { runId }
}`;

/** The example dashboard's own operations, by name. */
export function dashboardOperations() {
  const folder = new URL("../../../examples/dashboard/src/operations/", import.meta.url);
  const texts = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), "utf8"));
  const operations = Object.entries(separateOperations(parse(texts.join("\n"))));
  return Object.fromEntries(operations.map(([name, document]) => [name, print(document)]));
}

/** A history subscriber's rows as they now stand, such as "run-1 DONE". */
export function rowsOf({ events }) {
  return events.at(-1).data.runsUpdated.edges.map(({ runId, node }) => `${runId} ${node?.status ?? null}`);
}

/**
 * A gateway with default settings on a simulated clock, and an account with 20 old Runs. The API has a clock of its
 * own, which `setWallClock` leaves alone. `limit` is its calls in each `windowMs`.
 */
export async function simulation({ limit = 360, windowMs = DAY, latencyMs = 0, ...window } = {}) {
  const gateway = await gatewayFor({}, { POLL_INTERVAL_MS: "2000" });
  const { api, query } = gateway;
  const advance = exactClock(api);
  let wallAheadMs = 0;
  const now = () => Date.now() - wallAheadMs;
  const runs = Array.from({ length: 20 }, (_, index) => runOf(`old-${index}`));
  const count = callLimit(limit, windowMs, window);
  const usage = { overdrawn: 0, byWindow: new Map() };
  const account = fakeAccount(runs, () => {
    const wall = Date.now();
    const spy = vi.spyOn(Date, "now").mockReturnValue(wall - wallAheadMs);
    const counted = count();
    spy.mockRestore();
    usage.byWindow = counted.used;
    usage.overdrawn += Number(counted.isOver);
    return counted;
  });
  api.routes["*"] = latencyMs ? (call) => setTimeout(() => account.reply(call), latencyMs) : account.reply;

  /** A query, with the clock running until it has its answer. */
  async function ask(text, variables?) {
    let answer: unknown;
    query(text, variables).then((result) => {
      answer = result;
    });
    await advance(HOUR, () => answer);
    return answer;
  }

  let made = 0;
  /** Starts a Run of ten problems, as if from another machine. */
  function startRun(lastsMs, { settlesAfterMs = 0 } = {}) {
    const [id, startedAt] = [`run-${made++}`, now()];
    const endsAt = startedAt + lastsMs;
    const states = new Map();
    function stateAt(completed, isSettled) {
      const finishedAt = completed === 10 ? new Date(endsAt).toISOString() : null;
      const credits = { charged: isSettled ? 0.1 : null };
      return runOf(id, "+".repeat(completed).padEnd(10, "."), { finishedAt, credits });
    }
    const present = () => {
      const completed = Math.min(Math.floor((10 * (now() - startedAt)) / lastsMs), 10);
      const isSettled = now() >= endsAt + settlesAfterMs;
      const stage = completed + Number(isSettled);
      if (!states.has(stage)) states.set(stage, stateAt(completed, isSettled));
      return states.get(stage);
    };
    runs.unshift(present);
    return { id, endsAt, remove: () => runs.splice(runs.indexOf(present), 1) };
  }

  /** Starts one through the gateway. */
  async function createRun(lastsMs, { isListed = true, ...options } = {}) {
    let run: ReturnType<typeof startRun>;
    account.create = () => {
      run = startRun(lastsMs, options);
      if (!isListed) account.unlisted.add(run.id);
      return ok({ runId: run.id });
    };
    await ask(CREATE, { name: `solver-${made}` });
    return run;
  }

  /** Subscribes, and waits for the first event. */
  async function open(text, variables?) {
    const stream = gateway.subscribe(text, variables);
    await advance(HOUR, () => stream.events.length > 0);
    return stream;
  }

  /** How long it takes until something is so. */
  async function timeUntil(isSo, atMostMs = 2 * HOUR) {
    const since = now();
    await advance(atMostMs, isSo);
    expect(isSo(), `${isSo}`).toBeTruthy();
    return now() - since;
  }

  return {
    ...gateway,
    account,
    usage,
    now,
    advance,
    startRun,
    createRun,
    ask,
    open,
    timeUntil,
    status: async () =>
      (await query("{ apiStatus { failingSince nextPollAt callsRemaining } }")).data.apiStatus,
    reads: () => api.calls.filter(({ route }) => !route.startsWith("POST")).length,
    /** Changes the gateway's wall clock, as its user or a time server might. */
    setWallClock(byMs) {
      wallAheadMs += byMs;
      vi.setSystemTime(Date.now() + byMs);
    },
    /** The world goes on, while the gateway's timers stand still. */
    sleep: (ms) => vi.setSystemTime(Date.now() + ms),
  };
}
