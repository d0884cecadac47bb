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

/** The time on the reader's own clock, with the date unless it is today's. */
export function clock(time: Time): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleString(undefined, { hour: "numeric", minute: "2-digit" }) : dateAndTime(date);
}

/** "5 Oct, 14:30", with the year unless it is this one. */
export function dateAndTime(time: Time | Date, second?: "2-digit"): string {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const day = { year, month: "short", day: "numeric" } as const;
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit", second });
}

export const when = (time: Time) => `${clock(time)} (${fromNow(time)})`;

/** The gateway's messages give times in UTC, for programs. */
export const withClockTimes = (message: string) => message.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, when);

export const amount = (value: number) => value.toLocaleString("en", { maximumFractionDigits: 4 });

export const count = (value: number, noun: string) => `${amount(value)} ${noun}${value === 1 ? "" : "s"}`;
