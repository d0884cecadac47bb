import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** One `npm pack` for the whole package suite. */
export default function setUp({ provide }) {
  const folder = mkdtempSync(`${tmpdir()}/sair-graphql-`);
  execFileSync("npm", ["pack", "--pack-destination", folder], { stdio: "pipe", encoding: "utf8" });
  provide("tarball", join(folder, readdirSync(folder)[0]));
  return () => rmSync(folder, { recursive: true });
}
