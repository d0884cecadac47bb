const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

type Time = string | number;

/** "in 3 hr." or "5 min. ago". */
export function fromNow(time: Time): string {
  const minutes = (new Date(time).getTime() - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return minutes > 0 ? "in a moment" : "just now";
  if (Math.abs(minutes) < 90) return relative.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 48 * 60) return relative.format(Math.round(minutes / 60), "hour");
  return relative.format(Math.round(minutes / 1440), "day");
}

/** The time on the reader's own clock, with the date when it is a day or more away. */
export function clock(time: Time): string {
  const date = new Date(time);
  const isNear = Math.abs(date.getTime() - Date.now()) < 24 * 3_600_000;
  const day = isNear ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}

export const when = (time: Time) => `${clock(time)} (${fromNow(time)})`;

/** The gateway's messages give times in UTC, for programs. */
export const withClockTimes = (message: string) => message.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, when);

export const amount = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 4 });

export const count = (value: number, noun: string) => `${amount(value)} ${noun}${value === 1 ? "" : "s"}`;
