const units = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const;

/** A length of time in its largest unit. */
export function duration(seconds: number): string {
  const unit = units.find(([, size]) => seconds >= size);
  if (!unit) return seconds <= 0 ? "0 s" : `${Math.max(1, Math.round(seconds * 1000))} ms`;
  const amount = seconds / unit[1];
  return `${amount < 10 ? Number(amount.toFixed(1)) : Math.round(amount)} ${unit[0]}`;
}

export function secondsBetween(from: string, to?: string): number {
  return ((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000;
}

const relative = new Intl.RelativeTimeFormat("en");

export function fromNow(time: string): string {
  const seconds = -secondsBetween(time);
  const size = Math.abs(seconds);
  if (size < 60) return seconds > 1 ? "in under a minute" : "just now";
  if (size < 3600) return relative.format(Math.trunc(seconds / 60), "minute");
  if (size < 2 * 86400) return relative.format(Math.trunc(seconds / 3600), "hour");
  return relative.format(Math.trunc(seconds / 86400), "day");
}

function formatter(options: Intl.DateTimeFormatOptions) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time: string) => format.format(new Date(time));
}

export const dateAndTime = formatter({ dateStyle: "medium", timeStyle: "short" });
export const shortDateAndSecond = formatter({
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});
export const minuteOfDay = formatter({ timeStyle: "short", hourCycle: "h23" });

export function count(n: number, noun: string): string {
  return `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;
}

/** A name such as `cost_centre` as a label. */
export function humanize(name: string): string {
  const words = name.replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Marks the characters that could reorder an amount on screen, in text that someone decides on. */
export function plain(text: string): string {
  return text.replace(/\p{Bidi_Control}/gu, "\uFFFD");
}

export function assigneeName(assignee: string): string {
  return assignee.replace(/^group:/, "someone in ").replace(/^user:/, "");
}

export function joinFacts(...facts: (string | false | undefined)[]): string {
  return facts.filter(Boolean).join(" · ");
}
