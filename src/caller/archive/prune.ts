import { readdir, rm, rmdir, stat } from "node:fs/promises";
import { join } from "node:path";

// The folder may hold things of its owner's too, so only names of our own making are touched.
const OUR_FOLDER = /^[\da-f]{32}$/;
const OUR_FILE = /^[\da-f]{32}\.run(\.[\da-f-]{36})?$/;

/** Another process may be pruning too, so anything can vanish between two steps. */
const ifStillThere = <Value>(step: Promise<Value>) => step.catch(() => undefined);

/** Deletes the oldest files until the rest fit. */
export async function prune(root: string, maxBytes: number): Promise<void> {
  const files: { path: string; size: number; mtimeMs: number }[] = [];
  for (const folder of (await readdir(root)).filter((name) => OUR_FOLDER.test(name))) {
    const names = (await ifStillThere(readdir(join(root, folder)))) ?? [];
    if (names.length === 0) await ifStillThere(rmdir(join(root, folder)));
    for (const name of names.filter((name) => OUR_FILE.test(name))) {
      const path = join(root, folder, name);
      const stats = await ifStillThere(stat(path));
      if (stats) files.push({ path, size: stats.size, mtimeMs: stats.mtimeMs });
    }
  }
  let keptBytes = 0;
  for (const { path, size } of files.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    keptBytes += size;
    if (keptBytes > maxBytes) await rm(path, { force: true });
  }
}
