import { api, FIXED } from "../api/client";
import type { Cost, Schemas } from "../api/types";
import type { Task } from "./draft";

export function checkOf(expression: string, role: Schemas["Role"], task: Task, bounds?: Cost) {
  const body = {
    expression,
    role,
    suite: task.suite,
    task: task.name,
    at_least: bounds?.at_least,
    at_most: bounds?.at_most,
  };
  return api.queryOptions("post", "/api/expressions/check", { body }, FIXED);
}
