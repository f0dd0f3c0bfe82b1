import { stringify } from "yaml";
import type { Cost, Draft, Schemas, Suite } from "../api/types";

export type Stage = Omit<Schemas["Stage"], "costs"> & { costs: Cost[] };
export type Whole = {
  name: string;
  prompt: string;
  weights: Required<Schemas["Weights"]>;
  stages: Stage[];
  costs: Cost[];
  limits: Schemas["Limit"][];
};
export type Task = { suite: string; name: string; keypoints: string[] };
export type Edit = (change: (draft: Whole) => void) => void;

type Entry = Pick<Cost, "tasks" | "if_present">;

/** The API sends every key of an objective, and some more. */
export function wholeOf(objective: Draft): Whole {
  const { name, prompt, weights, stages, costs, limits } = objective as Whole;
  return { name, prompt, weights, stages, costs, limits };
}

export const applies = (entry: Entry, task: Task) =>
  (entry.tasks?.includes(task.name) ?? true) &&
  (!entry.if_present || task.keypoints.includes(entry.if_present));

export function scopeOf({ tasks, if_present }: Entry): string {
  return [tasks && `only ${tasks.join(", ")}`, if_present && `tasks with ${if_present}`]
    .filter(Boolean)
    .join(", ");
}

export const tasksOf = (suite: Suite): Task[] =>
  Object.entries(suite.keypoints).map(([name, keypoints]) => ({ suite: suite.name, name, keypoints }));

export const covered = (draft: Whole, suite: Suite) =>
  tasksOf(suite).filter((task) => draft.stages.some((stage) => applies(stage, task)));

export function expressionsFor(draft: Whole, task: Task): [text: string, role: Schemas["Role"]][] {
  const own = <Each extends Entry>(entries: Each[]) => entries.filter((entry) => applies(entry, task));
  const stages = own(draft.stages);
  const conditions = [
    ...stages.map((stage) => stage.until),
    ...own(draft.limits).map((limit) => limit.never),
  ];
  const costs = own([...stages.flatMap((stage) => stage.costs), ...draft.costs]);
  return [
    ...conditions.filter((text) => text != null).map((text): [string, "condition"] => [text, "condition"]),
    ...costs.map((cost): [string, "cost"] => [cost.expression, "cost"]),
  ];
}

export const keypointsIn = (expression: string) =>
  expression.match(/\b(?!(?:and|or|not)\b)[a-z_]\w*\b(?!\s*\()/gi) ?? [];

/** An objective doesn't name its suite, so this is the first whose keypoints it uses. */
export function suiteFor(draft: Whole, suites: Suite[]): Suite | undefined {
  const knows = (task: Task) =>
    expressionsFor(draft, task).every(([text]) =>
      keypointsIn(text).every((name) => task.keypoints.includes(name)),
    );
  return suites.find((suite) => covered(draft, suite).some(knows));
}

/** As a file would have it. */
export function asYaml({ name: _, ...content }: Whole): string {
  const said = (_key: unknown, value: unknown) =>
    value === null || (Array.isArray(value) && !value.length) ? undefined : value;
  return stringify(content, said, { lineWidth: 0, aliasDuplicateObjects: false, version: "1.1" });
}
