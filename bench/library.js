/** The built library behind a plain Node server, as docs/library.md sets it up. */
import { createServer } from "node:http";
import { createGateway } from "../dist/index.js";

const { SAIR_API_URL, PORT } = process.env;
const gateway = createGateway({ settings: { SAIR_API_URL } });
createServer(gateway).on("upgrade", gateway.upgrade).listen(Number(PORT), "127.0.0.1");
// A signal's default action would end the process before it writes a CPU profile.
process.on("SIGTERM", () => process.exit());
