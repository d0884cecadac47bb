import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished } from "vitest";
import { ROOT } from "./command.ts";
import { freePort } from "./free-port.ts";

/** The shipped configuration, with only its ports changed, in front of two replicas. Returns its GraphQL URL. */
export async function nginxBefore([first, second]) {
  const host = `127.0.0.1:${await freePort()}`;
  const site = readFileSync(`${ROOT}deploy/nginx.conf`, "utf8")
    .replace("127.0.0.1:4001", new URL(first.url).host)
    .replace("127.0.0.1:4002", new URL(second.url).host)
    .replace("127.0.0.1:8080;", `${host};`);
  const folder = mkdtempSync(`${tmpdir()}/nginx-`);
  chmodSync(folder, 0o755);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${name};`,
  );
  writeFileSync(
    `${folder}/nginx.conf`,
    `daemon off; pid nginx.pid; events {} http { access_log off; ${temporary.join(" ")}\n${site} }`,
  );
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "inherit" });
  onTestFinished(async () => {
    nginx.kill();
    await once(nginx, "exit");
    rmSync(folder, { recursive: true });
  });
  await expect.poll(async () => (await fetch(`http://${host}/readyz`)).status).toBe(200);
  return `http://${host}/graphql`;
}
