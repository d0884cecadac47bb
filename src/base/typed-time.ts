const MAX_LENGTH = 64;
const DATE = /(\d{4})[-/.](\d\d?)[-/.](\d\d?)/.source;
const TIME = /(?:t|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?/.source;
const ZONE = /\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?/.source;
const TYPED_TIME = new RegExp(`^${DATE}(?:${TIME})?${ZONE}$`, "i");

/** Epoch milliseconds for a year-first date or time, which is in UTC unless it gives an offset. */
export function parseTypedTime(typed: string): number | undefined {
  const match = typed.length <= MAX_LENGTH && TYPED_TIME.exec(typed.trim());
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second, fraction = "", sign, zoneHours, zoneMinutes] = match;
  const two = (digits = "0") => digits.padStart(2, "0");
  const date = `${year}-${two(month)}-${two(day)}`;
  const zone = sign ? `${sign}${zoneHours}:${two(zoneMinutes)}` : "Z";
  const time = Date.parse(`${date}T${two(hour)}:${two(minute)}:${two(second)}${fraction}${zone}`);
  // Date.parse takes 30 February for a day in March.
  return Number.isNaN(time) || !new Date(date).toISOString().startsWith(date) ? undefined : time;
}
