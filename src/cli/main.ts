#!/usr/bin/env node
import { parseArgs } from "node:util";
import { VERSION } from "../base/version.ts";
import { readConfig, SETTING_NAMES, SettingError } from "../gateway/settings.ts";

const HELP = `sair-graphql ${VERSION}: a GraphQL gateway for the SAIR Stage 2 Playground

Usage: sair-graphql [options]

  --demo          Serve made-up data from a stand-in Playground. Its key is "demo".
  --port <port>   Listen on this port, in place of PORT (default 4000).
  -h, --help      Show this text.
  -v, --version   Show the version.

The gateway holds no key: each request brings its own, as "Authorization: Bearer <key>".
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
    return parseArgs({ options }).values;
  } catch (error) {
    throw new SettingError(`${(error as Error).message.split(/\.?\n|\. /)[0]}. See --help.`);
  }
}

async function main(): Promise<void> {
  const flags = readFlags();
  if (flags.help) return console.log(HELP);
  if (flags.version) return console.log(VERSION);
  const config = readConfig({ ...process.env, PORT: flags.port ?? process.env.PORT });

  // graphql-js reads this as it loads, and otherwise slows every type check to look for a second copy of itself.
  process.env.NODE_ENV ??= "production";
  const [{ pino }, { startGateway }] = await Promise.all([import("pino"), import("../gateway/gateway.ts")]);
  const log = pino({
    level: config.LOG_LEVEL,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });

  const demo = flags.demo ? await (await import("../demo/server.ts")).startDemo() : undefined;
  const gateway = await startGateway({ ...config, SAIR_API_URL: demo?.apiUrl ?? config.SAIR_API_URL }, log, {
    demo,
  });

  let isStopping = false;
  const stop = async (signal: string) => {
    // npm passes on a Ctrl-C that the terminal has already delivered, so a second signal must not cut the first short.
    if (isStopping) return;
    isStopping = true;
    log.info({ signal }, "Stopping");
    await gateway.stop();
    await demo?.stop();
    log.flush(() => process.exit(0));
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);

  const { url, metricsUrl } = gateway;
  log.info(
    { url, metricsUrl },
    demo ? `Serving demo data at ${url} (key: ${demo.key})` : `Listening at ${url}`,
  );
}

main().catch((error: unknown) => {
  if (!(error instanceof SettingError)) throw error;
  console.error(`sair-graphql: ${error.message}`);
  process.exit(1);
});
