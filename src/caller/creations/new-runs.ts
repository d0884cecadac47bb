import { isFault } from "../../base/fault.ts";

const NEW_FOR_MS = 60_000;
const MAX_NEW_RUNS = 25;

/** The Runs that one key has just created here, which the API may not show yet. */
export class NewRuns {
  #runs: { runId: string; createdAt: number }[] = [];

  /** Newest first. */
  get ids(): string[] {
    const since = Date.now() - NEW_FOR_MS;
    return this.#runs.filter(({ createdAt }) => createdAt > since).map(({ runId }) => runId);
  }

  add(runId: string): void {
    this.#runs = [{ runId, createdAt: Date.now() }, ...this.#runs.slice(0, MAX_NEW_RUNS - 1)];
  }

  isYetToAppear(runId: string | undefined, error: unknown): boolean {
    return isFault(error, "NOT_FOUND") && this.ids.includes(runId ?? "");
  }

  /** Those that belong above the top of a history, and are not in it. */
  missingFrom(history: readonly string[]): string[] {
    const { ids } = this;
    const newestListed = ids.findIndex((id) => history.includes(id));
    return newestListed === -1 ? ids : ids.slice(0, newestListed);
  }
}
