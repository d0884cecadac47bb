import { execSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { build, preview } from "../../examples/dashboard/node_modules/vite/dist/node/index.js";

/** One build of the dashboard, and one chromium (from PATH or CHROMIUM), for the whole browser suite. */
export default async function setUp({ provide }) {
  const config = {
    root: fileURLToPath(new URL("../../examples/dashboard", import.meta.url)),
    logLevel: "error",
    build: { outDir: mkdtempSync(`${tmpdir()}/dashboard-`) },
    preview: { host: "127.0.0.1", port: 0 },
    // Each test has a gateway of its own, so its page says where that is.
    define: { "import.meta.env.VITE_GATEWAY_URL": "window.GATEWAY_URL" },
  };
  await build(config);
  const site = await preview(config);
  const browser = await chromium.launchServer({
    host: "127.0.0.1",
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
  });
  provide("dashboardUrl", site.resolvedUrls.local[0]);
  provide("browserUrl", browser.wsEndpoint());
  return async () => {
    await Promise.all([browser.close(), site.close()]);
    rmSync(config.build.outDir, { recursive: true });
  };
}
