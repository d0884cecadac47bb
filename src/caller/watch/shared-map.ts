import type { Cancellation } from "../../base/cancellation.ts";

/** Values that are created for their first holder, and cancelled when their last one leaves. */
export class SharedMap<Key, Value extends { life: Cancellation }> extends Map<Key, Value> {
  readonly #holders = new Map<Key, number>();

  hold(key: Key, until: Cancellation, create: () => Value): Value {
    const value = this.get(key) ?? create();
    this.set(key, value);
    this.#holders.set(key, (this.#holders.get(key) ?? 0) + 1);
    until.onCancel(() => {
      const holders = (this.#holders.get(key) as number) - 1;
      if (holders > 0) return void this.#holders.set(key, holders);
      this.#holders.delete(key);
      this.delete(key);
      value.life.cancel();
    });
    return value;
  }
}
