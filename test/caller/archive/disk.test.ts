import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { describe, expect, test } from "vitest";
import { runResource } from "../../../src/api/run.ts";
import { Disk } from "../../../src/caller/archive/disk.ts";
import { KeyFolder } from "../../../src/caller/archive/key-folder.ts";
import { KeyCipher } from "../../../src/caller/key-cipher.ts";
import { fakeAccount, runOf } from "../../support/account.ts";
import { ROOT } from "../../support/command.ts";
import { solverParams } from "../../support/fixtures.ts";
import { gatewayFor, KEY } from "../../support/gateway.ts";
import { refuse, scriptedApi } from "../../support/scripted-api.ts";
import { filesIn, temporaryFolder } from "../../support/temporary-folder.ts";
import { archiveOf, campaign } from "./archived.ts";

const HISTORY = `{ runs { edges { node { id rawStatus unsolvedProblemIds params { solverName solverSha256 }
  credits { charged } results { edges { node { accepted record } } } } } } }`;

/** Each `visit` is a new gateway on the same folder, which asks one thing and stops. */
async function withFolder() {
  const secret = { params: { solverName: "secret-name", ...solverParams("secret-source") } };
  const entries = ["secret-a", "secret-b"].map((id) => runOf(id, "+-!", secret));
  const api = await scriptedApi({ "*": fakeAccount(entries).reply });
  const CACHE_DIR = temporaryFolder();
  async function visit(text = HISTORY, key = KEY, settings = {}) {
    api.calls.length = 0;
    const { as, gateway, logs } = await gatewayFor({}, { SAIR_API_URL: api.url, CACHE_DIR, ...settings });
    const answer = await as(key).query(text);
    await gateway.stop();
    return { answer, calls: api.calls.length, logs };
  }
  return { visit, api, entries, folder: CACHE_DIR, first: await visit() };
}

test.each([{}, { CACHE_MAX_MB: "0" }])(
  "after a restart, listed Runs and their results cost no call (%j)",
  async (settings) => {
    const { visit, first } = await withFolder();
    expect([first.calls, first.answer.errors]).toEqual([5, undefined]);
    expect(await visit(HISTORY, KEY, settings)).toEqual({ answer: first.answer, calls: 1, logs: [] });
  },
);

test("a Run is read again for its solver, or by id alone, and that loses no stored results", async () => {
  const { visit } = await withFolder();
  expect((await visit("{ runs { edges { node { params { solverCode } } } } }")).calls).toBe(3);
  expect((await visit('{ run(id: "secret-a") { status } }')).calls).toBe(1);
  expect((await visit()).calls).toBe(1);
});

test("the folder shows nothing, and is of no use to another key or another API", async () => {
  const { visit, folder, entries } = await withFolder();
  const files = filesIn(folder);
  expect(files.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
  expect(files.map((path) => path + readFileSync(path, "latin1")).join()).not.toMatch(
    /secret|sair_|problemId|accepted/,
  );
  expect((await visit(HISTORY, "sair_other")).calls).toBe(5);
  const elsewhere = await scriptedApi({ "*": fakeAccount(entries).reply });
  await visit(HISTORY, KEY, { SAIR_API_URL: elsewhere.url });
  expect(elsewhere.calls).toHaveLength(5);
});

test.each([
  ["cut short", ([a]) => a.subarray(0, -1)],
  ["empty", () => ""],
  ["changed", ([a]) => a.with(40, a[40] ^ 1)],
  ["of a later format", ([a]) => a.with(0, 2)],
  ["another Run's", ([, b]) => b],
])("a file that is %s is a miss, and is written anew", async (_, damage) => {
  const { visit, folder, first } = await withFolder();
  const files = filesIn(folder);
  writeFileSync(files[0], damage(files.map((path) => readFileSync(path))));
  expect(await visit()).toEqual({ answer: first.answer, calls: 3, logs: [] });
  expect((await visit()).calls).toBe(1);
});

test.each([
  [401, 0],
  [403, 2],
])("a key refused with %i gets nothing, and %i of its files remain", async (status, remaining) => {
  const { visit, api, folder } = await withFolder();
  api.routes["*"] = refuse(status, "NO");
  expect([(await visit()).answer.data, filesIn(folder).length]).toEqual([{ runs: null }, remaining]);
});

test("a folder that is missing is made, and a file in its place stops the start", async () => {
  const { visit, folder } = await withFolder();
  expect((await visit(HISTORY, KEY, { CACHE_DIR: ` ${folder}/new/deeper/\r` })).logs).toEqual([]);
  const [file, ...others] = filesIn(`${folder}/new/deeper`);
  expect(others).toHaveLength(1);
  await expect(visit(HISTORY, KEY, { CACHE_DIR: file })).rejects.toThrow(
    "CACHE_DIR must be the path of a folder",
  );
});

test("two gateways can fill one folder at once", async () => {
  const { visit, folder, first } = await withFolder();
  await Promise.all([visit(HISTORY, "sair_both"), visit(HISTORY, "sair_both")]);
  expect([(await visit(HISTORY, "sair_both")).answer, filesIn(folder).length]).toEqual([first.answer, 4]);
});

test("a disk that can't be written is one log line, and no failure", async () => {
  const { visit, folder, first } = await withFolder();
  const [own] = readdirSync(folder);
  rmSync(`${folder}/${own}`, { recursive: true });
  writeFileSync(`${folder}/${own}`, "in the way");
  const { answer, logs } = await visit();
  expect([answer, logs.map(({ msg }) => msg)]).toEqual([
    first.answer,
    [expect.stringContaining("CACHE_DIR")],
  ]);
});

const diskAt = (root, maxBytes) =>
  new Disk({ root, maxBytes, apiAddress: "https://api.example/v1", log: console });

test("past its size, the least recently used key's oldest files go, and nothing that isn't ours", async () => {
  const folder = temporaryFolder();
  writeFileSync(`${folder}/notes.txt`, "x".repeat(50_000));
  utimesSync(`${folder}/notes.txt`, 0, 0);
  const disk = diskAt(folder, 20_000);
  const [reader, idle, writer] = ["sair_reader", "sair_idle", KEY].map((key) => new KeyFolder(disk, key));
  async function store(keyFolder, count) {
    for (let index = 0; index < count; index++) {
      const body = Buffer.from(JSON.stringify({ data: runOf(`r${index}`, "+").run }));
      keyFolder.updateRun(`r${index}`, 0, () => ({
        run: runResource(`r${index}`).decode(body, 0).run,
        problemIds: [],
      }));
      await disk.close();
      // Files written within one tick of the clock would be of one age.
      for (const name of readdirSync(folder, { recursive: true }))
        utimesSync(`${folder}/${name}`, 0, Math.max(statSync(`${folder}/${name}`).mtimeMs / 1000 - 1, 0));
    }
  }
  await store(reader, 5);
  await store(idle, 15);
  reader.markUsed();
  await store(writer, 12);
  const bytes = filesIn(folder).reduce((sum, path) => sum + statSync(path).size, -50_000);
  expect([bytes > 15_000, bytes <= 20_000]).toEqual([true, true]);
  const kept = [reader.readRun("r0"), idle.readRun("r0"), idle.readRun("r14"), writer.readRun("r0")];
  expect((await Promise.all(kept)).map(Boolean)).toEqual([true, false, true, true]);
});

describe("the index file", () => {
  const EVERYTHING = `{ results(first: 100) { totalCount nodes { outcome judgeStatus verdict elapsedMs
    problem { problemId position lhsText proofPolicy { allowedAxioms } } run { id credits { charged } } } }
    solvers(runs: null) { solvers { score { accepted attempts } } } archive { isComplete } }`;

  /** An archive of 60 Runs, after a restart. */
  async function indexed() {
    const archive = await archiveOf(campaign(60));
    await archive.sync();
    const before = await archive.ask(EVERYTHING);
    await archive.restart();
    const files = (extension) => filesIn(archive.folder).filter((path) => path.endsWith(extension));
    expect(files(".index")).toHaveLength(1);
    return { ...archive, before, files };
  }

  test("answers without any Run's own file, and shows nothing", async () => {
    const { ask, before, files } = await indexed();
    for (const path of files(".run")) rmSync(path);
    expect(await ask(EVERYTHING)).toEqual({ data: before.data, calls: ["/runs"] });
    expect(readFileSync(files(".index")[0], "latin1")).not.toMatch(/problemId|accepted/);
  });

  test.each([
    ["damaged", () => "damaged"],
    ["from another release", (cipher) => cipher.encrypt("", { release: "0.0.1", runs: [{}] })],
  ])("costs no call when it is %s, and is written anew", async (_, contentsFor) => {
    const { ask, api, before, files, restart } = await indexed();
    writeFileSync(files(".index")[0], contentsFor(new KeyCipher(KEY, api.url)));
    expect(await ask(EVERYTHING)).toEqual({ data: before.data, calls: ["/runs"] });
    await restart();
    for (const path of files(".run")) rmSync(path);
    expect((await ask(EVERYTHING)).calls).toEqual(["/runs"]);
  });

  test("does not bring back a final Run that has changed", async () => {
    const { account, ask, restart } = await indexed();
    account.runs[0].run.credits.charged = 0;
    await ask('{ run(id: "r0") { status } }');
    await restart();
    expect((await ask(EVERYTHING)).data.results.nodes[0].run).toEqual({ id: "r0", credits: { charged: 0 } });
  });

  test("is not replaced by a process that has seen only some of the Runs", async () => {
    const { ask, files, restart } = await indexed();
    const stored = readFileSync(files(".index")[0]);
    await ask("{ runs(first: 55) { nodes { results { totalCount } } } }");
    await restart();
    expect(readFileSync(files(".index")[0])).toEqual(stored);
  });

  test("goes with the rest when the API revokes the key", async () => {
    const { api, ask, folder, query, restart } = await indexed();
    await ask(EVERYTHING);
    api.routes["*"] = refuse(401, "NO");
    expect((await query("{ results { totalCount } }")).data).toEqual({ results: null });
    await restart();
    expect(filesIn(folder)).toEqual([]);
  });
});

test("files as 0.2.0 wrote them spare their Runs' results, and a sync adds the problems", async () => {
  const { account, api, folder, ask, sync } = await archiveOf(campaign(3));
  const cipher = new KeyCipher(KEY, api.url);
  mkdirSync(`${folder}/${cipher.folder}`);
  for (const { run, results } of account.runs) {
    const { solverCode: _, problems, ...params } = run.params;
    const contents = {
      run: { ...run, params },
      problemIds: problems.map(({ problemId }) => problemId),
      results,
    };
    writeFileSync(
      `${folder}/${cipher.folder}/${cipher.nameOf(run.runId)}.run`,
      cipher.encrypt(run.runId, contents),
    );
  }
  const { data, calls } = await ask("{ results { totalCount } archive { isComplete } }");
  expect([data.results.totalCount, data.archive.isComplete, calls.sort()]).toEqual([
    30,
    false,
    ["/runs", "/usage"],
  ]);
  expect((await sync()).at(-1).isComplete).toBe(true);
  expect((await ask("{ results { nodes { problem { lhsText } } } }")).calls).toEqual(["/runs"]);
  expect(api.called().filter((route) => route.endsWith("/results"))).toEqual([]);
});

test("a folder that was written in format 1 opens whole", async () => {
  const folder = temporaryFolder();
  cpSync(`${ROOT}test/caller/archive/format-1`, folder, { recursive: true });
  expect(await new KeyFolder(diskAt(folder, 1e6), "sair_format_1").readRun("r")).toMatchObject({
    run: {
      runId: "r",
      status: "DONE",
      rawStatus: "done",
      summary: { accepted: 1, rejected: 1 },
      credits: { charged: 0.1 },
    },
    problemIds: ["p1", "p2"],
    results: [{ verdict: "TRUE", record: { status: "accepted" } }, { record: { status: "incorrect" } }],
  });
});
