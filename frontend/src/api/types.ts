import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Cost = Schemas["Cost"];
export type Dataset = Omit<Schemas["Summary"], "cameras"> & { cameras: Record<string, number[]> }; // The client loses tuples.
export type Episode = Schemas["Episode"];
export type Draft = Schemas["Draft"];
export type Estimate = Schemas["Estimate"];
export type Evaluation = Schemas["Evaluation"];
export type Metrics = Schemas["TaskMetrics"];
export type Policy = Schemas["Policy"];
export type Problem = Schemas["Problem"];
export type Ranked = Schemas["Ranked"];
export type Run = Schemas["Run"];
export type Suite = Schemas["Suite"];
export type Trajectory = Schemas["Trajectory"];
