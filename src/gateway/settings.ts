import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { isLoopback } from "../base/loopback.ts";

const DEFAULT_API_URL = "https://api.sair.foundation/api/public/v1";

/** A setting that stops the start. Its message is the whole report. */
export class SettingError extends Error {}

function wholeNumber(min: number, max: number) {
  const error = `a whole number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d+$/, error)
    .transform(Number)
    .pipe(z.number(error).min(min, error).max(max, error));
}

/** A setting that `read` turns into its value, or refuses by returning undefined or throwing. */
function readWith<Value>(wanted: string, read: (text: string) => Value | undefined) {
  return z.string().transform((text, context) => {
    try {
      const value = read(text);
      if (value !== undefined) return value;
    } catch {
      // Reported below. What was thrown may quote the value, and a misplaced key must not reach a log.
    }
    context.addIssue(wanted);
    return z.NEVER;
  });
}

const apiUrl = readWith(
  "an https URL (plain http only for loopback) with no credentials or query",
  (text) => {
    const url = new URL(text);
    const isPrivate = url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname));
    return isPrivate && url.href === url.origin + url.pathname ? url : undefined;
  },
);

const origins = readWith("`*`, or origins such as https://app.example.com separated by commas", (text) => {
  if (text === "*") return "*";
  const urls = text.split(/[\s,]+/).flatMap((origin) => (origin ? [new URL(origin)] : []));
  const areOrigins = urls.every((url) => url.href === `${url.origin}/` && !url.host.includes("*"));
  return urls.length > 0 && areOrigins ? urls.map((url) => url.origin) : undefined;
});

const manifest = readWith("the path of a readable file", (path) =>
  new TextDecoder().decode(readFileSync(path)),
)
  .pipe(
    readWith("a file of valid JSON, with no comments or trailing commas", (text): unknown =>
      JSON.parse(text),
    ),
  )
  .pipe(z.record(z.string(), z.string("a document's text"), "a JSON object from ids to documents"))
  .transform((documents) => new Map(Object.entries(documents)));

const proxyUrl = readWith(
  "the URL of an http, https or socks5 proxy, such as http://proxy.example:3128, with any % written %25",
  (text) => {
    const url = new URL(text.includes("://") ? text : `http://${text}`);
    // curl's name for SOCKS5 where the proxy looks up host names, which is what undici always does.
    if (url.protocol === "socks5h:") url.protocol = "socks5:";
    // Throws for a bare % in the password, as undici would later.
    decodeURIComponent(url.username + url.password);
    return /^(https?|socks5?):$/.test(url.protocol) ? url.href : undefined;
  },
);

/** Creates the folder if it is missing, and returns its absolute path. Throws unless it can be written to. */
export function writableFolder(typed: string): string {
  // Outside a shell, nothing has expanded the tilde.
  const path = resolve(typed.replace(/^~(?=$|[\\/])/, homedir));
  mkdirSync(path, { recursive: true, mode: 0o700 });
  accessSync(path, constants.W_OK);
  return path;
}

const folderOrOff = z
  .string()
  .transform((text) => (text.toLowerCase() === "off" ? undefined : text))
  .pipe(
    readWith("the path of a folder that can be created and written to, or off", writableFolder).optional(),
  );

const LOG_LEVELS = ["silent", "fatal", "error", "warn", "info", "debug", "trace"] as const;
const port = wholeNumber(0, 65_535);

const settings = z.object({
  HOST: z.string().default("127.0.0.1"),
  PORT: port.default(4000),
  SAIR_API_URL: apiUrl.prefault(DEFAULT_API_URL),
  CORS_ORIGINS: origins.optional(),
  UPSTREAM_TIMEOUT_MS: wholeNumber(1, 3_600_000).default(30_000),
  POLL_INTERVAL_MS: wholeNumber(1, 3_600_000).default(2_000),
  CACHE_MAX_MB: wholeNumber(0, 1_000_000).default(128),
  CACHE_DIR: folderOrOff.optional(),
  MAX_STREAMS: wholeNumber(0, 1_000_000).default(2_500),
  METRICS_PORT: port.optional(),
  TRUSTED_DOCUMENTS: manifest.optional(),
  HTTPS_PROXY: proxyUrl.optional(),
  NO_PROXY: z.string().optional(),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(LOG_LEVELS, `one of ${LOG_LEVELS.join(", ")}`))
    .default("info"),
});

export type Config = z.output<typeof settings>;

export const SETTING_NAMES = Object.keys(settings.shape);

/** Settings as text, by their names in the environment. Other names are ignored. */
export type Settings = Partial<Record<keyof Config | (string & {}), string>>;

/** Where other programs look for the same setting. The first that has a value wins. */
const SPELLINGS: Record<string, string[]> = {
  HTTPS_PROXY: ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"],
  NO_PROXY: ["no_proxy", "NO_PROXY"],
};

export function readConfig(environment: Settings): Config {
  const textOf = (name: string) => `${environment[name] ?? ""}`.trim() || undefined;
  const spelt = (name: string) => SPELLINGS[name]?.find(textOf) ?? name;
  const texts = Object.fromEntries(SETTING_NAMES.map((name) => [name, textOf(spelt(name))]));
  // An API on loopback, such as the demo, never uses the proxy. So a proxy meant for other programs can't stop it.
  if (isLoopback(URL.parse(texts.SAIR_API_URL ?? "")?.hostname ?? "")) texts.HTTPS_PROXY = undefined;
  const result = settings.safeParse(texts);
  if (result.success) return result.data;
  throw new SettingError(
    result.error.issues
      .map(({ path, message }) => `${spelt(z.core.toDotPath(path))} must be ${message}.`)
      .join(" "),
  );
}
