import { expect, test } from "vitest";
import { parse } from "yaml";
import type { Suite } from "../api/types";
import { asYaml, expressionsFor, keypointsIn, suiteFor, type Whole } from "./draft";
import { rangeOver } from "./sliders";

const draft: Whole = {
  name: "dry",
  prompt: "no: <b>puddles</b>\nat all",
  weights: { r_self: 0, r_ext: 0.3, success: 2 },
  stages: [{ name: "on", until: "distance(rover, dock) < 1e-2", tasks: null, costs: [] }],
  costs: [{ expression: "min(distance(rover, puddle))", at_least: 0, at_most: null, if_present: "puddle" }],
  limits: [],
};
const suite = (name: string, keypoints: string[]) =>
  ({ name, keypoints: { go: keypoints } }) as unknown as Suite;

test("keypoints are the names that aren't called", () => {
  expect(keypointsIn("not contact (a, b2) and order > 1e3 or x(y)")).toEqual(["a", "b2", "order", "y"]);
});

test("an entry counts only for its own tasks", () => {
  expect(expressionsFor(draft, { suite: "", name: "go", keypoints: ["rover", "dock"] })).toHaveLength(1);
  expect(expressionsFor(draft, { suite: "", name: "go", keypoints: ["puddle"] })).toHaveLength(2);
});

test("an objective opens in the suite whose keypoints it uses", () => {
  expect(suiteFor(draft, [suite("arm", ["gripper"]), suite("rover", ["rover", "dock"])])?.name).toBe("rover");
});

test("the YAML keeps zeros and awkward text, and drops what is unset", () => {
  expect(parse(asYaml(draft), { version: "1.1" })).toEqual({
    prompt: draft.prompt,
    weights: draft.weights,
    stages: [{ name: "on", until: "distance(rover, dock) < 1e-2" }],
    costs: [{ expression: "min(distance(rover, puddle))", at_least: 0, if_present: "puddle" }],
  });
});

test.each([
  [0.002, 0.31],
  [-4, 900],
  [0, 0],
  [5, 5],
  [1e-7, 3e-7],
])("a slider takes in %d and %d", (low, high) => {
  const { min, max, step } = rangeOver([high, low]);
  expect(min).toBeLessThanOrEqual(low);
  expect(max).toBeGreaterThanOrEqual(high);
  expect((max - min) / step).toBeGreaterThan(39);
  expect((max - min) / step).toBeLessThan(403);
});
