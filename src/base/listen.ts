import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";

/** Resolves to the server's origin, with the real port when `port` is 0. */
export async function listen(server: Server, host: string, port: number): Promise<string> {
  // Thousands of subscribers reconnect at once after a restart, and Node's default backlog is 511.
  await once(server.listen({ host, port, backlog: 4096 }), "listening");
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
