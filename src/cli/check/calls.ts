import type { ApiClient } from "../../api/client.ts";
import { type Page, readWhole } from "../../api/pages.ts";
import type { RateLimit } from "../../api/rate-limit.ts";
import type { Resource } from "../../api/resource.ts";
import { readingJson } from "../../api/shapes.ts";
import { Cancellation } from "../../base/cancellation.ts";
import { LIMITS } from "../../limits/limits.ts";
import { ROUTES, type Route } from "./routes.ts";

/** The calls of one check. Each route has one of its own, so that no other can starve it, and the rest are spares. */
export class Calls {
  readonly sent: { route: Route; ms: number }[] = [];
  /** Every successful answer that was JSON, whether or not it could be decoded. */
  readonly answers: { route: Route; json: unknown }[] = [];
  window: RateLimit["window"];
  #spares = LIMITS.checkCalls - Object.keys(ROUTES).length;

  constructor(
    private readonly api: ApiClient,
    private readonly key: string,
  ) {}

  /** A retry, a further page and a further Run each need one. */
  takeSpare(): boolean {
    return this.#spares-- > 0;
  }

  read<Value>(resource: Resource<Value>): Promise<Value> {
    const route = resource.route as Route;
    const decode = (body: Buffer, sentAt: number) => {
      this.answers.push({ route, json: readingJson(() => JSON.parse(body.toString())) });
      return resource.decode(body, sentAt);
    };
    return this.api.read({ ...resource, decode }, this.key, new Cancellation(), {
      mayRetry: () => this.takeSpare(),
      begin: () => {
        const startedAt = performance.now();
        return (answered) => {
          this.sent.push({ route, ms: performance.now() - startedAt });
          this.window = answered?.rateLimit.window ?? this.window;
        };
      },
    });
  }

  /** Reads as much of a list as the spares allow. Its further pages wait for `turn`. */
  async readList<Item>(resourceAt: (cursor?: string) => Resource<Page<Item>>, turn?: Promise<unknown>) {
    let isWhole = true;
    const list = await readWhole(async (cursor) => {
      const page = await this.read(resourceAt(cursor));
      await turn;
      isWhole = page.nextCursor === null || this.takeSpare();
      return isWhole ? page : { ...page, nextCursor: null };
    });
    return { ...list, isWhole };
  }
}
