import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { onTestFinished } from "vitest";

/** An empty folder that goes with the test. Make it before any gateway that writes to it. */
export function newFolder() {
  const folder = mkdtempSync(`${tmpdir()}/sair-test-`);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => `${folder}/${name}`)
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
