export { startDemo } from "./server.ts";
