import { monotonicNow } from "../../base/clock.ts";
import { isFault } from "../../base/fault.ts";
import { LIMITS } from "../../limits/limits.ts";

const NEW_FOR_MS = 60_000;
const UNLISTED_FOR_MS = 24 * 3_600_000;

/** The Runs that one key has created here, which the API may not show yet. */
export class NewRuns {
  /** Newest first. */
  #runs: { runId: string; createdAt: number; isAccountedFor?: boolean }[] = [];

  /** Those of the last minute, newest first. */
  get ids(): string[] {
    return this.#since(NEW_FOR_MS).map(({ runId }) => runId);
  }

  /** Those that the archive has neither listed nor found removed. A report must count them, or they are sold again. */
  get unlisted(): string[] {
    return this.#since(UNLISTED_FOR_MS).flatMap(({ runId, isAccountedFor }) => (isAccountedFor ? [] : runId));
  }

  /** Returns false, and does nothing, for a Run that is known already or is no longer new. */
  add(runId: string, ageMs = 0): boolean {
    const others = this.#since(UNLISTED_FOR_MS);
    if (ageMs >= NEW_FOR_MS || others.some((run) => run.runId === runId)) return false;
    const added = { runId, createdAt: monotonicNow() - Math.max(ageMs, 0) };
    this.#runs = [added, ...others]
      .sort((a, b) => b.createdAt - a.createdAt)
      .slice(0, LIMITS.creationsPerKey);
    return true;
  }

  /** The archive has listed it, or found it removed. */
  accountFor(runId: string): void {
    const found = this.#runs.find((run) => run.runId === runId);
    if (found) found.isAccountedFor = true;
  }

  isYetToAppear(runId: string | undefined, error: unknown): boolean {
    return isFault(error, "NOT_FOUND") && this.ids.includes(runId ?? "");
  }

  /** Those of the last minute that a page of history lacks. */
  missingFrom(history: readonly string[]): string[] {
    return this.ids.filter((id) => !history.includes(id));
  }

  #since(ms: number) {
    const since = monotonicNow() - ms;
    return this.#runs.filter(({ createdAt }) => createdAt > since);
  }
}
