import { expect } from "vitest";
import { fakeAccount, runOf } from "../../support/account.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { scriptedApi } from "../../support/scripted-api.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

export const COUNT = "{ solvers(runs: null) { runCount } }";
export const COVERAGE =
  '{ solvers(runs: null) { runCount solvers { coverage(setId: "hard2") { accepted failed } } } }';

/** Finished Runs of ten problems by three solvers, an hour apart. Every other one was accepted throughout. */
export const campaign = (count, prefix = "r") =>
  Array.from({ length: count }, (_, index) =>
    runOf(`${prefix}${index}`, index % 2 ? "++-+!+++-+" : "++++++++++", {
      solver: `v${index % 3}`,
      from: (index * 10) % 190,
      createdAt: new Date(Date.UTC(2026, 7, 31) - index * 3_600_000).toISOString(),
    }),
  );

/** A gateway with a folder, which a test can restart, in front of an account with these Runs. */
export async function archiveOf(runs, { limit = undefined, settings = {} } = {}) {
  const folder = temporaryFolder();
  const account = fakeAccount(runs, limit);
  const api = await scriptedApi({ "*": account.reply });
  const start = () => gatewayFor({}, { SAIR_API_URL: api.url, CACHE_DIR: folder, ...settings });
  let gateway = await start();
  const query = (text, variables?) => gateway.query(text, variables);
  return {
    account,
    api,
    folder,
    query,
    subscribe: (text) => gateway.subscribe(text),
    /** The data, and the routes that it took. */
    async ask(text, variables?) {
      const before = api.calls.length;
      const { data, errors } = await query(text, variables);
      expect(errors).toBeUndefined();
      return { data, calls: api.called().slice(before) };
    },
    async sync() {
      const events = await gateway.subscribe(
        "subscription { syncArchive { runsRead runsTotal callsToComplete isComplete } }",
      ).ended;
      return events.map(({ data, errors }) => errors?.[0] ?? data.syncArchive);
    },
    async restart() {
      await gateway.gateway.stop();
      gateway = await start();
    },
    /** The Runs and results that the API has been asked for more than once. */
    readTwice() {
      const reads = api.called().filter((route) => route.startsWith("/runs/"));
      return reads.filter((route, index) => reads.indexOf(route) !== index);
    },
  };
}
