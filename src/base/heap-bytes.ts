const OBJECT_BYTES = 32;
const MEMBER_BYTES = 16;
const STRING_BYTES = 16;

/** About how much memory parsed JSON holds, erring high. What it shares counts once. */
export function heapBytesOf(root: unknown): number {
  const seen = new Set<object>();
  // Not by recursion: the API chooses how deep a record goes.
  const pending = [root];
  let bytes = 0;
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === "string") {
      bytes += STRING_BYTES + 2 * value.length;
    } else if (Buffer.isBuffer(value)) {
      bytes += value.buffer.byteLength;
    } else if (typeof value === "object" && value !== null && !seen.has(value)) {
      seen.add(value);
      const members = Array.isArray(value) ? value : Object.values(value);
      bytes += OBJECT_BYTES + MEMBER_BYTES * members.length;
      for (const member of members) pending.push(member);
    }
  }
  return bytes;
}
