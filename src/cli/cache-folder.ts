import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Logger } from "pino";
import { writableFolder } from "../gateway/settings.ts";

/** Where the platform's convention puts a program's cache. */
export function cachePath(
  { XDG_CACHE_HOME = "", LOCALAPPDATA }: NodeJS.ProcessEnv,
  platform: string,
): string {
  // The XDG specification says to ignore a relative path.
  if (isAbsolute(XDG_CACHE_HOME)) return join(XDG_CACHE_HOME, "sair-graphql");
  if (platform === "win32")
    return join(LOCALAPPDATA || join(homedir(), "AppData", "Local"), "sair-graphql", "Cache");
  return join(homedir(), platform === "darwin" ? "Library/Caches" : ".cache", "sair-graphql");
}

/** The command's CACHE_DIR when none is set. Nobody asked for this folder, so a failure doesn't stop the start. */
export function defaultCacheFolder(log: Logger): string | undefined {
  try {
    return writableFolder(cachePath(process.env, process.platform));
  } catch (error) {
    const { code, path } = error as NodeJS.ErrnoException;
    log.warn(
      { code, path },
      "The default cache folder can't be written, so a restart forgets Runs and creations. Set CACHE_DIR to another folder, or to off.",
    );
    return undefined;
  }
}
