export type MaybePromise<Value> = Value | Promise<Value>;

/** Like `then`, but synchronous when `value` is no promise. A promise for each of 100 rows costs more than the rows. */
export function whenReady<Value, Result>(
  value: MaybePromise<Value>,
  use: (value: Value) => MaybePromise<Result>,
): MaybePromise<Result> {
  return value instanceof Promise ? value.then(use) : use(value);
}
