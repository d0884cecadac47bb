/**
 * A table whose entries come and go with every request. A Map would do, but each array that it outgrows
 * keeps past entries, and the answers behind them, alive until a full garbage collection.
 */
export function busyTable<Value>(): Record<string, Value | undefined> {
  return Object.create(null);
}
