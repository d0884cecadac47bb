// The dashboard holds the one copy, so that its folder can be copied whole.
export { socketFor } from "../dashboard/src/socket.ts";
