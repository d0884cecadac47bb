import { once } from "node:events";
import { createServer } from "node:http";
import { listen } from "../../src/base/listen.ts";

export async function freePort() {
  const server = createServer();
  const { port } = new URL(await listen(server, "127.0.0.1", 0));
  await once(server.close(), "close");
  return port;
}
