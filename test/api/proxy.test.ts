import { execFileSync } from "node:child_process";
import dns from "node:dns";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import tls from "node:tls";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../../src/base/listen.ts";
import { readConfig } from "../../src/gateway/settings.ts";
import { codesOf } from "../support/client.ts";
import { NOWHERE } from "../support/command.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { drop, ok, scriptedApi } from "../support/scripted-api.ts";

const HOST = "api.sair.test";
const USAGE = "{ usage { id } }";
const CREATE = `mutation { createRun(input: { solverName: "s", solverCode: "pass", problemIds: ["p"], allowedModels: [] }) { runId } }`;
/** A new key and its self-signed certificate. */
const PEM = execFileSync(
  "openssl",
  `req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=${HOST} -addext subjectAltName=DNS:${HOST}`.split(
    " ",
  ),
  { encoding: "utf8", stdio: "pipe" },
);

// No name is ever looked up: each is this machine.
beforeEach(() => {
  const { lookup } = dns;
  vi.spyOn(dns, "lookup").mockImplementation((_name, ...rest) => lookup("127.0.0.1", ...rest));
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function join(client, port) {
  const upstream = connect(port, "127.0.0.1");
  client.on("close", () => upstream.destroy());
  upstream.on("error", () => {}).on("close", () => client.destroy());
  client.pipe(upstream).pipe(client);
}

async function listening(server) {
  const open = new Set();
  server.on("connection", (socket) => {
    open.add(socket);
    socket
      .on("error", () => {})
      .on("end", socket.destroy)
      .on("close", () => open.delete(socket));
  });
  onTestFinished(() => {
    server.close();
    for (const socket of open) socket.destroy();
  });
  return { open, port: Number(new URL(await listen(server, "127.0.0.1", 0)).port) };
}

const tunnel = (socket, port) => {
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  join(socket, port);
};
const refusal = (status) => (socket) => socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);

/** A gateway, a proxy that can tunnel to one place only, and there a scripted API behind TLS. */
async function behindProxy({ onTunnel = tunnel, settings = (_address) => ({}), isTrusted = true } = {}) {
  const api = await scriptedApi({ "/usage": ok(usage()), "POST /runs": ok({ runId: "made" }) });
  const front = await listening(
    tls.createServer({ key: PEM, cert: PEM }, (socket) =>
      join(
        socket.on("error", () => {}),
        new URL(api.url).port,
      ),
    ),
  );
  const tunnels = [];
  const proxy = await listening(
    createServer().on("connect", (request, socket) => {
      tunnels.push(request);
      onTunnel(socket.resume(), front.port);
    }),
  );
  const realConnect = tls.connect;
  if (isTrusted)
    vi.spyOn(tls, "connect").mockImplementation((options) => realConnect({ ...options, ca: PEM }));
  const address = `127.0.0.1:${proxy.port}`;
  const started = await gatewayFor(
    {},
    {
      SAIR_API_URL: `https://${HOST}:${front.port}/v1`,
      HTTPS_PROXY: address,
      ...(await settings(address, front.port)),
    },
  );
  return { ...started, api, front, proxy, tunnels };
}

test("reads share a tunnel, each write has a new one, and the proxy sees no key", async () => {
  const { query, api, tunnels, front, proxy, gateway } = await behindProxy({
    settings: (address) => ({ HTTPS_PROXY: `http://me:p%40ss@${address}` }),
  });
  for (const text of [USAGE, USAGE, CREATE, CREATE]) expect(codesOf(await query(text))).toEqual([]);
  expect(api.called()).toEqual(["/usage", "/usage", "POST /runs", "POST /runs"]);
  expect(tunnels.map(({ url }) => url)).toEqual(Array(3).fill(`${HOST}:${front.port}`));
  expect(tunnels[0].headers["proxy-authorization"]).toBe(`Basic ${btoa("me:p@ss")}`);
  expect(JSON.stringify(tunnels.map(({ headers }) => headers))).not.toContain(KEY);
  expect(api.calls.map(({ key, headers }) => [key, headers["proxy-authorization"]])).toEqual(
    Array(4).fill([KEY, undefined]),
  );
  expect(dns.lookup.mock.calls.map(([name]) => name)).not.toContain(HOST);
  await gateway.stop();
  await expect.poll(() => proxy.open.size).toBe(0);
});

test("a proxy's user needs no password", async () => {
  const { query, tunnels } = await behindProxy({
    settings: (address) => ({ HTTPS_PROXY: `token@${address}` }),
  });
  expect(codesOf(await query(USAGE))).toEqual([]);
  expect(tunnels[0].headers["proxy-authorization"]).toBe(`Basic ${btoa("token:")}`);
});

/** Settings for a SOCKS proxy that wants the login "m e" and "p@ss", unless it `isOpen`. */
const socks =
  (prefix, { isOpen = false, reply = 0, targets = [] } = {}) =>
  async (_, apiPort) => {
    const { port } = await listening(
      createTcpServer(async (socket) => {
        const next = () => new Promise((resolve) => socket.once("data", resolve));
        const offersLogin = (await next()).subarray(2).includes(2);
        if (!isOpen && !offersLogin) return socket.end(Buffer.from([5, 255]));
        socket.write(Buffer.from([5, isOpen ? 0 : 2]));
        if (!isOpen) socket.write(Buffer.from([1, `${await next()}` === "\x01\x03m e\x04p@ss" ? 0 : 1]));
        targets.push(`${(await next()).subarray(5, -2)}`);
        socket.write(Buffer.from([5, reply, 0, 1, 0, 0, 0, 0, 0, 0]));
        if (reply === 0) join(socket, apiPort);
      }),
    );
    return { HTTPS_PROXY: `${prefix}127.0.0.1:${port}` };
  };

test.each([
  ["socks5://", true],
  ["socks5h://m%20e:p%40ss@", false],
])(
  "through %s too, each write has a new connection, and the proxy resolves the name",
  async (prefix, isOpen) => {
    const targets = [];
    const { query, api } = await behindProxy({ settings: socks(prefix, { isOpen, targets }) });
    for (const text of [USAGE, CREATE, CREATE]) expect(codesOf(await query(text))).toEqual([]);
    expect([api.calls.length, targets]).toEqual([3, [HOST, HOST, HOST]]);
  },
);

test.each([
  [HOST, 0],
  ["localhost, .SAIR.test", 0],
  ["*", 0],
  ["other.test,air.test", 1],
])("NO_PROXY=%s makes %i tunnels", async (NO_PROXY, count) => {
  const { query, api, tunnels } = await behindProxy({ settings: () => ({ NO_PROXY }) });
  expect(codesOf(await query(USAGE))).toEqual([]);
  expect([api.called(), tunnels.length]).toEqual([["/usage"], count]);
});

test("loopback is never proxied", async () => {
  const { query, api } = await gatewayFor({ "/usage": ok(usage()) }, { HTTPS_PROXY: NOWHERE });
  expect([codesOf(await query(USAGE)), api.called()]).toEqual([[], ["/usage"]]);
});

test.each([
  [{}, 1],
  [{ HTTPS_PROXY: "" }, 0],
])("only the settings count, not the process's environment: %j", async (settings, count) => {
  for (const name of ["https_proxy", "http_proxy"]) vi.stubEnv(name, "not a URL");
  vi.stubEnv("no_proxy", "*");
  const { query, tunnels } = await behindProxy({ settings: () => settings });
  expect([codesOf(await query(USAGE)), tunnels.length]).toEqual([[], count]);
});

test.each([
  ["asks for a password", { onTunnel: refusal(407) }, /status 407.*password in HTTPS_PROXY/, false],
  ["forbids the host", { onTunnel: refusal(403) }, /status 403.*NO_PROXY/, false],
  ["can't reach the API", { onTunnel: refusal(502) }, /proxy could not reach the API/, true],
  ["hangs up", { onTunnel: (socket) => socket.destroy() }, /through the proxy failed.*HTTPS_PROXY/, true],
  ["is down", { settings: () => ({ HTTPS_PROXY: NOWHERE }) }, /proxy failed \(ECONNREFUSED\)/, true],
  ["is SOCKS, and wants a login", { settings: socks("socks5://") }, /password in HTTPS_PROXY/, false],
  ["is SOCKS, and refuses it", { settings: socks("socks5://me:no@") }, /password in HTTPS_PROXY/, false],
  [
    "is SOCKS, and can't reach the API",
    { settings: socks("socks5://", { isOpen: true, reply: 4 }) },
    /through the proxy failed.*HTTPS_PROXY/,
    true,
  ],
  [
    "is SOCKS, and is down",
    { settings: () => ({ HTTPS_PROXY: NOWHERE.replace("http", "socks5") }) },
    /proxy failed \(ECONNREFUSED\).*HTTPS_PROXY/,
    true,
  ],
  [
    "is bypassed, and the API is down",
    { settings: () => ({ NO_PROXY: HOST, SAIR_API_URL: `https://${HOST}:1` }) },
    /^The connection to the API failed/,
    true,
  ],
  ["shows an untrusted certificate", { isTrusted: false }, /NODE_EXTRA_CA_CERTS/, false],
  [
    "is not used, and the certificate is untrusted",
    { isTrusted: false, settings: () => ({ HTTPS_PROXY: "" }) },
    /NODE_EXTRA_CA_CERTS/,
    false,
  ],
])("when the proxy %s, a creation is not in doubt", async (_, setUp, message, retryable) => {
  const { query, api, tunnels, logs } = await behindProxy(setUp);
  for (const text of [CREATE, USAGE]) {
    const { errors } = await query(text);
    expect(errors).toMatchObject([
      { message: expect.stringMatching(message), extensions: { code: "UPSTREAM_UNAVAILABLE", retryable } },
    ]);
    expect(JSON.stringify([errors, logs])).not.toMatch(/sair\.test|127\.0\.0\.1/);
  }
  expect(api.calls).toEqual([]);
  expect(tunnels.length).toBeLessThanOrEqual(retryable ? 4 : 2);
});

test("a creation whose tunnel breaks after it went out is in doubt, and is sent once", async () => {
  const { query, api } = await behindProxy();
  api.routes["POST /runs"] = drop;
  expect([codesOf(await query(CREATE)), api.called()]).toEqual([["OUTCOME_UNKNOWN"], ["POST /runs"]]);
});

test.each([
  ["never opens", () => {}],
  ["opens and stays silent", (socket) => socket.write("HTTP/1.1 200 OK\r\n\r\n")],
])("a tunnel that %s is a plain timeout, and stopping closes it", async (_, onTunnel) => {
  const { query, proxy, tunnels, gateway } = await behindProxy({
    onTunnel,
    settings: () => ({ UPSTREAM_TIMEOUT_MS: "100" }),
  });
  expect(codesOf(await query(CREATE))).toEqual(["UPSTREAM_TIMEOUT"]);
  await expect.poll(() => tunnels.length).toBe(1);
  await gateway.stop();
  // Sooner than undici's own ten seconds would close it.
  await expect.poll(() => proxy.open.size, { timeout: 6_000 }).toBe(0);
});

test("a creation that timed out is not sent when its tunnel opens late", async () => {
  const waiting = [];
  const { query, api, proxy } = await behindProxy({
    onTunnel: (...ends) => waiting.push(ends),
    settings: () => ({ UPSTREAM_TIMEOUT_MS: "100" }),
  });
  expect(codesOf(await query(CREATE))).toEqual(["UPSTREAM_TIMEOUT"]);
  await expect.poll(() => waiting.length).toBe(1);
  tunnel(...waiting[0]);
  await expect.poll(() => proxy.open.size).toBe(0);
  expect(api.calls).toEqual([]);
});

test("a proxy's password with a bare % is refused at the start, unquoted", () => {
  expect(() => readConfig({ HTTPS_PROXY: "http://me:100%@127.0.0.1:1" })).toThrow(
    /^HTTPS_PROXY must be[^@]*%25\.$/,
  );
});
