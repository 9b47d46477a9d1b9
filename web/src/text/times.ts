import { number } from "./units";

/** The two largest units: "42 s", "3 min 5 s", "2 d 4 h". From a month on, only days. */
export function duration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  if (whole >= 30 * 86_400) return `${number(Math.floor(whole / 86_400))}\u00a0d`;
  const parts = [
    [Math.floor(whole / 86_400), "d"],
    [Math.floor(whole / 3600) % 24, "h"],
    [Math.floor(whole / 60) % 60, "min"],
    [whole % 60, "s"],
  ] as const;
  const first = parts.findIndex(([value]) => value > 0);
  if (first < 0) return "0 s";
  return parts
    .slice(first, first + 2)
    .filter(([value]) => value > 0)
    .map((part) => part.join("\u00a0"))
    .join(" ");
}

const time = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const dateAndTime = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
});

/** In the browser's time zone, with the date unless it is today's. */
export function moment(at: string | number): string {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? time : dateAndTime).format(date);
}
