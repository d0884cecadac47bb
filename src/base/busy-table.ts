/**
 * A table whose entries come and go with every request. In a Map, V8's discarded backing arrays keep deleted
 * entries, and the answers behind them, alive until a full garbage collection. A plain object doesn't.
 */
export function busyTable<Value>(): Record<string, Value | undefined> {
  return Object.create(null);
}
