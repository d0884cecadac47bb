import { type Logger, pino } from "pino";
import { LIMITS } from "../limits/limits.ts";

export function createLog(level: string): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    // When nobody reads the pipe, pino's own destination stops the whole process. This one drops lines.
    { write: (line) => process.stdout.writableLength < LIMITS.unsentLogBytes && console.log(line.trimEnd()) },
  );
}
