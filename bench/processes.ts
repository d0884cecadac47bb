/** Starting and measuring the processes of a benchmark. Linux only: it reads /proc and pins cores with taskset. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { freePort } from "../test/support/free-port.ts";

const MICROSECONDS_PER_TICK = 1e6 / Number(execFileSync("getconf", ["CLK_TCK"]));
const children = new Set<ChildProcess>();
const scratch = mkdtempSync(`${tmpdir()}/sair-bench-`);
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** An empty folder that is removed when the benchmark ends. */
export const newFolder = () => mkdtempSync(`${scratch}/`);

export const pathTo = (file: string) => fileURLToPath(new URL(file, import.meta.url));
export const NODE = [process.execPath, ...(process.env.GATEWAY_NODE_FLAGS?.split(" ") ?? [])];
export const MACHINE = `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;

/** The process under test has core 0 to itself. The load and the stub API share core 1. */
export function leaveCoreZero(): void {
  execFileSync("taskset", ["-acp", "1", `${process.pid}`]);
}

/** The CPU time that every process together has had on a core, with the time that the hypervisor took. */
export function busyMicroseconds(core: number): number {
  const line = readFileSync("/proc/stat", "utf8").split("\n")[core + 1] ?? "";
  const [user = 0, nice = 0, system = 0, , , irq = 0, softirq = 0, steal = 0] = line
    .split(" ")
    .slice(1)
    .map(Number);
  return (user + nice + system + irq + softirq + steal) * MICROSECONDS_PER_TICK;
}

export type Server = Awaited<ReturnType<typeof startServer>>;

/** Resolves once the server answers HTTP on `env.PORT`, or on a free port. */
export async function startServer(core: number, command: string[], env: Record<string, string>) {
  const port = env.PORT ?? (await freePort());
  const startedAt = performance.now();
  const child = spawn("taskset", ["-c", `${core}`, ...command], {
    env: { PATH: process.env.PATH, ...env, PORT: port },
    stdio: ["ignore", "ignore", "inherit"],
  });
  children.add(child);
  const origin = `http://127.0.0.1:${port}`;
  while (
    !(await fetch(`${origin}/readyz`).then(
      (response) => response.arrayBuffer(),
      () => undefined,
    ))
  ) {
    if (child.exitCode !== null || performance.now() - startedAt > 30_000)
      throw new Error(`${command} did not start`);
    await delay(5);
  }
  const procFile = (name: string) => readFileSync(`/proc/${child.pid}/${name}`, "utf8");
  const megabytes = (field: string) =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(procFile("status"))?.[1]) / 1024;
  return {
    origin,
    url: `${origin}/graphql`,
    readyMs: performance.now() - startedAt,
    isAlive: () => child.exitCode === null && child.signalCode === null,
    cpuMicroseconds() {
      const [user, system] = procFile("stat").split(") ")[1]?.split(" ").slice(11, 13) ?? [];
      return (Number(user) + Number(system)) * MICROSECONDS_PER_TICK;
    },
    residentMb: () => megabytes("VmRSS"),
    peakMb: () => megabytes("VmHWM"),
    async stop() {
      child.kill();
      await once(child, "exit");
      children.delete(child);
    },
  };
}

/** The command on default settings, except that its archive goes to a new temporary folder. */
export const startGateway = (api: string, env = {}) =>
  startServer(0, [...NODE, pathTo("../dist/cli/main.js")], {
    SAIR_API_URL: api,
    CACHE_DIR: newFolder(),
    ...env,
  });

export type Api = Awaited<ReturnType<typeof startApi>>;

export async function startApi(script: `${"stub" | "account" | "faulty"}-api.ts`, env = {}) {
  const api = await startServer(1, [process.execPath, "--import", "tsx", pathTo(script)], env);
  /** The commands are in control.ts. */
  const control = async (command: string) => Number(await (await fetch(`${api.origin}/${command}`)).text());
  return { ...api, control, calls: () => control("calls") };
}
