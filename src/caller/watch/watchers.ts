import type { Resource } from "../../api/resource.ts";
import { usageResource } from "../../api/usage.ts";
import type { Cancellation } from "../../base/cancellation.ts";
import { LIMITS, limitExceeded } from "../../base/limits.ts";
import { Mailbox } from "./mailbox.ts";
import type { Topic } from "./topics.ts";
import { Watcher, type WatcherTools } from "./watcher.ts";

/** One key's watchers, one for each resource. */
export class Watchers {
  readonly #byPath = new Map<string, Watcher<unknown>>();

  constructor(private readonly tools: WatcherTools) {}

  /** The state from `readFirst`, then each change, until the topic ends or `subscriber` is cancelled. */
  follow<State>(
    topic: Topic<State>,
    readFirst: () => Promise<State>,
    subscriber: Cancellation,
  ): AsyncIterable<State> {
    const mailbox = new Mailbox<State>();
    // Joining before the first read means that a watch over the limit costs no call.
    let watcher = this.#join(topic, mailbox);
    subscriber.onCancel(() => {
      watcher.remove(mailbox);
      mailbox.close();
    });

    const start = async () => {
      const first = await readFirst();
      if (subscriber.reason) return;
      if (watcher.life.reason) watcher = this.#join(topic, mailbox);
      watcher.start(mailbox, first);
    };
    // Not a generator, which would keep its last state, 600 KB of Run, alive between events.
    const next = async (): Promise<IteratorResult<State, undefined>> => {
      if (!mailbox.hasStarted) await start();
      const value = await mailbox.take();
      return value === undefined ? { done: true, value: undefined } : { done: false, value };
    };
    return { [Symbol.asyncIterator]: () => ({ next }) };
  }

  publish<State>(resource: Resource<State>, state: State): void {
    this.#byPath.get(resource.path)?.publish(state);
  }

  refreshUsage(): void {
    this.#byPath.get(usageResource.path)?.refresh();
  }

  #join<State>(topic: Topic<State>, mailbox: Mailbox<State>): Watcher<unknown> {
    const watcher = this.#byPath.get(topic.resource.path) ?? this.#open(topic);
    watcher.add(mailbox);
    return watcher;
  }

  #open(topic: Topic<unknown>): Watcher<unknown> {
    const { path, runId } = topic.resource;
    const watchedRuns = this.#byPath.size - Number(this.#byPath.has(usageResource.path));
    if (runId !== undefined && watchedRuns >= LIMITS.watchedRunsPerKey) {
      throw limitExceeded(
        `One key may watch ${LIMITS.watchedRunsPerKey} Runs at a time. End a subscription first.`,
      );
    }
    const watcher = new Watcher(topic, this.tools);
    this.#byPath.set(path, watcher);
    watcher.life.onCancel(() => this.#byPath.delete(path));
    return watcher;
  }
}
