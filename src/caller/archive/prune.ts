import { readdir, rm, rmdir, stat, utimes } from "node:fs/promises";
import { join } from "node:path";

// The folder may hold things of its owner's too, so only names of our own making are touched.
const OUR_FOLDER = /^[\da-f]{32}$/;
const OUR_FILE = /^[\da-f]{32}\.(run|list|index)(\.[\da-f-]{36})?$/;

/** Another process may be pruning too, so anything can vanish between two steps. */
const ifStillThere = <Value>(step: Promise<Value>) => step.catch(() => undefined);

async function newestFirst(folder: string, names: string[], ours: RegExp) {
  const entries = [];
  for (const name of names.filter((name) => ours.test(name))) {
    const path = join(folder, name);
    const stats = await ifStillThere(stat(path));
    if (stats) entries.push({ path, size: stats.size, mtime: stats.mtime });
  }
  return entries.sort((a, b) => b.mtime.getTime() - a.mtime.getTime());
}

/** Deletes files until the rest fit: the least recently used key's first, and of one key the oldest. */
export async function prune(root: string, maxBytes: number): Promise<void> {
  let bytes = 0;
  for (const folder of await newestFirst(root, await readdir(root), OUR_FOLDER)) {
    const names = (await ifStillThere(readdir(folder.path))) ?? [];
    for (const { path, size } of await newestFirst(folder.path, names, OUR_FILE)) {
      bytes += size;
      if (bytes > maxBytes) await rm(path, { force: true });
    }
    if (bytes <= maxBytes) continue;
    // Deleting from the folder has made it look used.
    await ifStillThere(utimes(folder.path, folder.mtime, folder.mtime));
    await ifStillThere(rmdir(folder.path));
  }
}
