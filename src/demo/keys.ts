import { Account, Refusal } from "./account.ts";
import { type DemoRun, stateAt } from "./demo-run.ts";
import { costlyRuns, startingRuns } from "./history.ts";

export const KEY = "demo";
const RATE_LIMITED_KEY = "demo-rate-limited";

const CALLS_PER_MINUTE = 60_000;

const isOver = (run: DemoRun) => stateAt(run, Date.now()).finishedAt !== null;

/** What each of the demo's keys finds. */
export class Keys {
  readonly #usual = new Account().include(startingRuns(Date.now()));
  readonly #empty = new Account();
  readonly #readOnly = new Account({ isReadOnly: true }).include(startingRuns(Date.now()).filter(isOver));
  readonly #spent = new Account();
  readonly #windows = new Map<string, { calls: number; resetSeconds: number }>();

  readonly #accounts = new Map<string, () => Account>([
    [KEY, () => this.#usual],
    ["demo-empty", () => this.#empty],
    // Credits come back at midnight, so it spends them again each day.
    ["demo-no-credits", () => this.#spent.include(costlyRuns(Date.now()))],
    ["demo-read-only", () => this.#readOnly],
    [RATE_LIMITED_KEY, () => refuse(429, "RATE_LIMITED", "This demo key never has a call left.")],
    ["demo-down", () => refuse(503, "SERVICE_UNAVAILABLE", "For this demo key, the API is always down.")],
  ]);

  accountOf(key: string): Account {
    const known = [...this.#accounts.keys()].map((name) => `"${name}"`).join(", ");
    return (
      this.#accounts.get(key)?.() ?? refuse(401, "UNAUTHORIZED", `This is the demo. Its keys are ${known}.`)
    );
  }

  /** Gives the rate-limit headers for one more call. */
  countCall(key: string) {
    const nowSeconds = Math.floor(Date.now() / 1000);
    const isSpent = key === RATE_LIMITED_KEY;
    let window = this.#windows.get(key);
    if (!window || window.resetSeconds <= nowSeconds) window = { calls: 0, resetSeconds: nowSeconds + 60 };
    if (this.#accounts.has(key) && !isSpent) this.#windows.set(key, window);
    window.calls++;
    return {
      "x-ratelimit-limit": CALLS_PER_MINUTE,
      "x-ratelimit-remaining": isSpent ? 0 : Math.max(CALLS_PER_MINUTE - window.calls, 0),
      "x-ratelimit-reset": window.resetSeconds,
    };
  }
}

function refuse(status: number, code: string, message: string): never {
  throw new Refusal(status, code, message);
}
