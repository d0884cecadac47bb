export type MaybePromise<Value> = Value | Promise<Value>;

/** Like `then`, but at once for a value that is there: a promise for each of a hundred rows costs more than they do. */
export function whenReady<Value, Result>(
  value: MaybePromise<Value>,
  use: (value: Value) => Result,
): MaybePromise<Result> {
  return value instanceof Promise ? value.then(use) : use(value);
}
