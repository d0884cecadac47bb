import { ApiClient } from "../../api/client.ts";
import { NO_METRICS } from "../../base/metrics.ts";
import { VERSION } from "../../base/version.ts";
import { keyIn } from "../../caller/bearer.ts";
import { type Config, SettingError } from "../../gateway/settings.ts";
import { createPools } from "../../limits/pools.ts";
import { Calls } from "./calls.ts";
import { Fields } from "./fields.ts";
import { explain, type Finding } from "./findings.ts";
import { survey } from "./probes.ts";
import { reportOf } from "./report.ts";

/** What comes along when a key is pasted from a header, or read from a file whose quotes no shell removed. */
const WRAPPING = /^[\s"'“”‘’]*((authorization:\s*)?bearer(\s+|$)["'“‘]?)?|[\s"'“”‘’]+$/gi;

function keyFrom(typed = ""): string {
  const bare = typed.replace(WRAPPING, "");
  const key = keyIn(`Bearer ${bare}`);
  if (key) return key;
  throw new SettingError(
    bare === ""
      ? "Set SAIR_API_KEY to your key, or try `check --demo`."
      : "SAIR_API_KEY must hold just the key: one word of ASCII.",
  );
}

/** When every call failed alike, the key or the connection is at fault, and a table would only bury that. */
function commonCause(findings: Finding[]): string | undefined {
  const tried = findings.filter(({ state }) => state !== "skipped");
  const [first, ...others] = tried.map(({ fault }) =>
    fault && fault.code !== "UPSTREAM_INVALID_RESPONSE" ? fault : undefined,
  );
  if (!first || others.some((fault) => !fault || explain(fault) !== explain(first))) return undefined;
  const isUnexplained = first.details.upstreamStatus === undefined && first.retryable;
  return (
    explain(first) + (isUnexplained ? " If it lasts, check your network, HTTPS_PROXY and SAIR_API_URL." : "")
  );
}

/** Tries our assumptions about the API on one account, and prints a report. Resolves to whether they all hold. */
export async function check(config: Config, typedKey: string | undefined, subject: string): Promise<boolean> {
  const key = keyFrom(typedKey);
  const { SAIR_API_URL: apiUrl, UPSTREAM_TIMEOUT_MS: timeoutMs } = config;
  const api = new ApiClient({ apiUrl, proxy: config, timeoutMs, metrics: NO_METRICS, pools: createPools() });
  const calls = new Calls(api, key);
  const startedAt = performance.now();
  // The calls can take many seconds, and the report waits for the last.
  const terminal = process.stderr.isTTY ? process.stderr : undefined;
  terminal?.write(`Asking ${subject}...\r`);
  const found = await survey(calls).finally(() => api.close());
  const elapsedMs = performance.now() - startedAt;
  terminal?.clearLine(0);

  const findings = Object.values(found.findings);
  const cause = commonCause(findings);
  if (cause) throw new SettingError(cause);
  const report = reportOf(found, { calls, fields: new Fields(calls.answers, key), elapsedMs });
  console.log(`sair-graphql ${VERSION}, checked against ${subject}\n\n${report}`);
  return findings.every(({ state }) => state !== "BROKEN");
}
