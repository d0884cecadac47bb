import { sha256Of } from "../digest.ts";

/** A creation that was sent, and may or may not have made a Run. It holds neither the key nor the solver. */
export interface Doubt {
  id: string;
  sentAt: number;
  solverName: string;
  allowedModels: string[];
  problemIds: string[];
  /** Of the whole input, to tell whether the next creation is the same one. */
  inputDigest: string;
  /** The key to send the same input with again. */
  idempotencyKey: string;
}

/**
 * One SAIR key's doubts in localStorage, filed under a digest of that key. Each is an item of its own, so that two
 * tabs can't overwrite each other's. In a browser that blocks storage, a doubt lasts only as long as the page.
 */
export async function doubtsOf(key: string) {
  const prefix = `doubt:${await sha256Of(`doubts of ${key}`)}:`;
  return {
    save: (doubt: Doubt) => orNothing(() => localStorage.setItem(prefix + doubt.id, JSON.stringify(doubt))),
    remove: (doubt: Doubt) => orNothing(() => localStorage.removeItem(prefix + doubt.id)),
    first: (): Doubt | undefined =>
      orNothing(() => {
        const item = Object.entries(localStorage).find(([name]) => name.startsWith(prefix));
        return item && JSON.parse(item[1]);
      }),
  };
}

function orNothing<Value>(access: () => Value): Value | undefined {
  try {
    return access();
  } catch {
    return undefined;
  }
}
