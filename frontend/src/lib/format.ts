const NONE = "–";

type Maybe = number | null | undefined;

const minus = (text: string) => text.replace("-", "−");

export const count = (value: number) => value.toLocaleString("en");

export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function fixed(value: Maybe, digits = 2): string {
  return value == null ? NONE : minus((Number(value.toFixed(digits)) || 0).toFixed(digits));
}

export function signed(value: Maybe, digits = 2): string {
  return `${Number(value?.toFixed(digits)) > 0 ? "+" : ""}${fixed(value, digits)}`;
}

export const percent = (share: Maybe) => (share == null ? NONE : `${fixed(100 * share, 0)}%`);

export const rounded = (value: number, digits = 3) => Number(value.toPrecision(digits));

export function amount(value: Maybe, unit: string): string {
  if (value == null) return NONE;
  const [size, name] = unit === "m" && Math.abs(value) < 1 ? [100 * value, "cm"] : [value, unit];
  return minus(`${Number(rounded(size).toFixed(4))} ${name}`.trim());
}

export function duration(seconds: number): string {
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const moment = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const outcomeOf = (success: boolean | null) =>
  success === null ? "unknown" : success ? "success" : "failure";

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
