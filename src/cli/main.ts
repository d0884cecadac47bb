#!/usr/bin/env node
import { parseArgs } from "node:util";
import { VERSION } from "../base/version.ts";
import { readConfig, SETTING_NAMES, SettingError } from "../gateway/settings.ts";
import { defaultCacheFolder } from "./cache-folder.ts";
import { boundGarbage } from "./garbage.ts";

const HELP = `sair-graphql ${VERSION}: a GraphQL gateway for the SAIR Stage 2 Playground

Usage: sair-graphql [options]
       sair-graphql check [--demo]

  check           Try the API with the key in SAIR_API_KEY, and say what works.
  --demo          Serve made-up data from a stand-in Playground. Its key is "demo".
  --port <port>   Listen on this port, in place of PORT (default 4000).
  -h, --help      Show this text.
  -v, --version   Show the version.

The gateway holds no key: each request brings its own, as "Authorization: Bearer <key>".
It caches finished Runs in your cache folder, encrypted with their key. CACHE_DIR=off turns that off.
Settings come from the environment (see docs/settings.md):
${SETTING_NAMES.map((name) => `  ${name}`).join("\n")}`;

function readFlags() {
  const options = {
    demo: { type: "boolean" },
    port: { type: "string" },
    help: { type: "boolean", short: "h" },
    version: { type: "boolean", short: "v" },
  } as const;
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    throw new SettingError(`${(error as Error).message.split(/\.?\n|\. /)[0]}. See --help.`);
  }
}

async function main(): Promise<void> {
  const { values: flags, positionals } = readFlags();
  if (flags.help) return console.log(HELP);
  if (flags.version) return console.log(VERSION);
  const command = positionals.join(" ").trim().toLowerCase();
  // The argument isn't quoted, since it may be a key.
  if (command !== "" && command !== "check")
    throw new SettingError("The only command is `check`, which reads its key from SAIR_API_KEY. See --help.");

  // graphql-js reads this as it loads, and otherwise slows every type check to look for a second copy of itself.
  process.env.NODE_ENV ??= "production";
  const demo = flags.demo ? await (await import("../demo/index.ts")).startDemo() : undefined;
  const config = readConfig({
    ...process.env,
    PORT: flags.port ?? process.env.PORT,
    SAIR_API_URL: demo?.apiUrl ?? process.env.SAIR_API_URL,
  });
  boundGarbage(config.CACHE_MAX_MB);

  if (command === "check") {
    const { check } = await import("./check/check.ts");
    const isWell = await check(config, demo?.key ?? process.env.SAIR_API_KEY, demo ? "the demo" : "the API");
    process.exitCode = isWell ? 0 : 1;
    await demo?.stop();
    return;
  }

  const [{ createLog }, { serve }] = await Promise.all([import("../gateway/log.ts"), import("./serve.ts")]);
  const log = createLog(config.LOG_LEVEL);
  if (!demo && !process.env.CACHE_DIR?.trim()) config.CACHE_DIR = defaultCacheFolder(log);
  // Node would exit, and so leave every caller's creation in doubt for one operation's bug.
  process.on("unhandledRejection", (error) =>
    log.error({ stack: (error as Error | undefined)?.stack }, "Unexpected error"),
  );
  const gateway = await serve(config, { log, demo });

  let isStopping = false;
  const stop = async (signal: string) => {
    // npm passes on a Ctrl-C that the terminal has already delivered, so a second signal must not cut the first short.
    if (isStopping) return;
    isStopping = true;
    const exit = () => process.exit(0);
    setTimeout(exit, 2 * config.UPSTREAM_TIMEOUT_MS + 2_000);
    log.info({ signal }, "Stopping");
    await gateway.stop();
    await demo?.stop();
    // The last lines may still be on their way, or stuck in a pipe that nobody reads.
    setTimeout(exit, 500);
    process.stdout.on("error", exit).write("", exit);
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);

  const { url, metricsUrl } = gateway;
  const cacheDir = config.CACHE_DIR;
  const sentence = demo
    ? `Serving demo data at ${url} (key: ${demo.key})`
    : `Listening at ${url} (cache folder: ${cacheDir ?? "off"})`;
  if (process.stdout.isTTY && log.isLevelEnabled("info")) console.log(sentence);
  else log.info({ url, metricsUrl, cacheDir }, sentence);
}

main().catch((error: unknown) => {
  if (!(error instanceof SettingError)) throw error;
  console.error(`sair-graphql: ${error.message}`);
  process.exit(1);
});
