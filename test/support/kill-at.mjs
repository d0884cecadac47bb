// For `node --import`. KILL_AT is, for example, "after rename 1": the process then sends itself SIGKILL after its
// first rename among the creation records.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";

const [when, name, nth] = process.env.KILL_AT.split(" ");
const real = fs[name];
let calls = 0;

fs[name] = async (path, ...rest) => {
  const isChosen = `${path}`.includes("creations") && ++calls === Number(nth);
  if (isChosen && when === "before") process.kill(process.pid, "SIGKILL");
  const result = await real(path, ...rest);
  if (isChosen) process.kill(process.pid, "SIGKILL");
  return result;
};
syncBuiltinESMExports();
