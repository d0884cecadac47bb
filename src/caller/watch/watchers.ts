import type { Resource } from "../../api/resource.ts";
import { isFinal, type RunAnswer } from "../../api/run.ts";
import { type Usage, usageResource } from "../../api/usage.ts";
import type { Cancellation } from "../../base/cancellation.ts";
import { LIMITS, limitExceeded } from "../../limits/limits.ts";
import type { CallBudget } from "../call-budget.ts";
import { PollPacer } from "./poll-pacer.ts";
import type { Topic } from "./topics.ts";
import { type Follower, Watcher, type WatcherTools } from "./watcher.ts";

export interface Following<State> {
  topic: Topic<State>;
  /** Gives the follower's first state or, with undefined, leaves that to a poll. */
  readFirst(): Promise<State | undefined>;
  until: Cancellation;
  /** Whether each change makes the follower read the Run's results. */
  readsResults?: boolean;
}

/** One key's watchers, one for each resource. */
export class Watchers {
  readonly pacer: PollPacer;
  readonly #byPath = new Map<string, Watcher<unknown>>();
  #runsCreated: number | undefined;

  constructor(
    budget: CallBudget,
    private readonly tools: WatcherTools,
  ) {
    this.pacer = new PollPacer(this.#byPath, budget, tools.pollIntervalMs);
  }

  /** Resolves once the follower has started. It then gets each change, until the topic ends. */
  async follow<State>(follower: Follower<State>, following: Following<State>): Promise<void> {
    const { topic, readFirst, until, readsResults } = following;
    // Joining before the first read means that a watch over the limit costs no call.
    let watcher = this.#join(topic, follower);
    until.onCancel(() => watcher.remove(follower));
    const first = await readFirst().catch((error: unknown) => {
      if (this.tools.newRuns.isYetToAppear(topic.resource.runId, error)) return undefined;
      watcher.remove(follower);
      throw error;
    });
    if (until.reason) return;
    if (watcher.life.reason) watcher = this.#join(topic, follower);
    watcher.start(follower, first, readsResults ? 2 : 1);
  }

  publish({ route, path }: Resource<unknown>, answer: unknown): void {
    const watcher = this.#byPath.get(path);
    watcher?.publish(answer);
    if (route === "run" && watcher?.hasStarted && isFinal((answer as RunAnswer).run)) this.refreshAccount();
    if (route !== "usage") return;
    const { total } = (answer as Usage).activity.runsCreated;
    if (total !== (this.#runsCreated ?? total)) for (const history of this.#of("history")) history.refresh();
    this.#runsCreated = total;
  }

  /** A creation has ended, with the new Run's id if it gave one. */
  noteCreation(_runId: string | undefined): void {
    this.refreshAccount();
  }

  refreshAccount(): void {
    for (const watcher of [...this.#of("usage"), ...this.#of("history")]) watcher.refresh();
  }

  status() {
    const failures = [...this.#byPath.values()].flatMap(({ failingSince }) => failingSince ?? []);
    return {
      nextPollAt: this.pacer.nextPollAt,
      failingSince: failures.length > 0 ? Math.min(...failures) : null,
    };
  }

  #of(route: Resource<unknown>["route"]): Watcher<unknown>[] {
    return [...this.#byPath.values()].filter(({ topic }) => topic.resource.route === route);
  }

  #join<State>(topic: Topic<State>, follower: Follower<State>): Watcher<unknown> {
    const watcher = this.#byPath.get(topic.resource.path) ?? this.#open(topic);
    watcher.add(follower);
    return watcher;
  }

  #open(topic: Topic<unknown>): Watcher<unknown> {
    const { path, route } = topic.resource;
    if (route === "run" && this.#of("run").length >= LIMITS.watchedRunsPerKey) {
      throw limitExceeded(
        `One key may watch ${LIMITS.watchedRunsPerKey} Runs at a time. End a subscription first.`,
      );
    }
    const watcher = new Watcher(topic, this.tools, () => this.pacer.review());
    this.#byPath.set(path, watcher);
    this.#regroup();
    watcher.life.onCancel(() => {
      this.#byPath.delete(path);
      this.#regroup();
    });
    return watcher;
  }

  #regroup(): void {
    for (const history of this.#of("history")) history.isShownByUsage = this.#byPath.has(usageResource.path);
    this.pacer.review();
  }
}
