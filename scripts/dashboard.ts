/**
 * Starts a gateway on a free port, and the example dashboard in front of it.
 * The gateway serves the demo, or with --real the API. Other flags go to Vite.
 */
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const flags = process.argv.slice(2);
const isDemo = !flags.includes("--real");

const gateway = spawn(process.execPath, ["dist/cli/main.js", "--port", "0", ...(isDemo ? ["--demo"] : [])], {
  env: { ...process.env, LOG_LEVEL: "info" },
  stdio: ["ignore", "pipe", "inherit"],
});
// A gateway that can't start has said why.
gateway.on("exit", (code) => process.exit(code ?? 1));
// A warning may come before the line that gives the address.
const url = await new Promise<string>((resolve) =>
  createInterface(gateway.stdout).on("line", (line) => {
    const entry = JSON.parse(line);
    console.log(entry.msg);
    if (entry.url) resolve(entry.url);
  }),
);

const viteFlags = flags.filter((flag) => flag !== "--real");
const vite = spawn(process.execPath, ["node_modules/vite/bin/vite.js", ...viteFlags], {
  cwd: "examples/dashboard",
  env: { ...process.env, VITE_GATEWAY_URL: url, VITE_DEMO: String(isDemo) },
  stdio: "inherit",
});
vite.on("exit", () => gateway.kill());
process.on("exit", () => vite.kill());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => gateway.kill());
