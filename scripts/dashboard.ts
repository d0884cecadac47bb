/** Starts the demo gateway on a free port, and the example dashboard in front of it. Flags go to Vite. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const gateway = spawn(process.execPath, ["dist/cli/main.js", "--demo", "--port", "0"], {
  env: { ...process.env, LOG_LEVEL: "info" },
  stdio: ["ignore", "pipe", "inherit"],
});
const [line] = await once(createInterface(gateway.stdout), "line");
const { url, msg } = JSON.parse(line);
console.log(msg);

const vite = spawn(process.execPath, ["node_modules/vite/bin/vite.js", ...process.argv.slice(2)], {
  cwd: "examples/dashboard",
  env: { ...process.env, VITE_GATEWAY_URL: url, VITE_DEMO: "true" },
  stdio: "inherit",
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => vite.kill());
await once(vite, "exit");
gateway.kill();
