import type { Estimate, Metrics } from "../api/types";
import { fixed, percent, signed } from "./format";

export type Metric = {
  key: "success_rate" | "collision_rate" | "mean_steps" | "mean_success_steps";
  title: string;
  /** 1 if more is better. */
  good: 1 | -1;
  show: (value: number | null | undefined) => string;
  showChange: (value: number | null | undefined) => string;
  unit: string;
};

const RATE = {
  show: percent,
  showChange: (value: number | null | undefined) => signed(value == null ? null : 100 * value, 0),
  unit: "points",
};
const STEPS = {
  good: -1,
  show: (value: number | null | undefined) => fixed(value, 1),
  showChange: (value: number | null | undefined) => signed(value, 1),
  unit: "steps",
} as const;

export const SUCCESS: Metric = { key: "success_rate", title: "Success", good: 1, ...RATE };
export const COLLISIONS: Metric = { key: "collision_rate", title: "Collisions", good: -1, ...RATE };
export const ALL_STEPS: Metric = { key: "mean_steps", title: "Steps an attempt", ...STEPS };
export const SOLVED_STEPS: Metric = {
  key: "mean_success_steps",
  title: "Steps when both solve it",
  ...STEPS,
};

export function intervalOf(metrics: Metrics | null | undefined, { key }: Metric): [number, number] | null {
  const { low, high } = metrics?.intervals[key] ?? {};
  return low == null || high == null ? null : [low, high];
}

/** A change counts only if its interval leaves out zero. */
export function verdictOn(change: Estimate | undefined, { good }: Metric): "good" | "bad" | "plain" {
  if (change?.low == null || change.high == null || (change.low <= 0 && change.high >= 0)) return "plain";
  return change.low * good > 0 ? "good" : "bad";
}
