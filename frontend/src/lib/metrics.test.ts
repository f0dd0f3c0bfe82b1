import { expect, test } from "vitest";
import { amount, duration, signed } from "./format";
import { COLLISIONS, SUCCESS, verdictOn } from "./metrics";

test("a change is better or worse only if its interval leaves out zero", () => {
  const [fall, unsure] = [
    { value: -0.2, low: -0.3, high: -0.1 },
    { value: 0.2, low: 0, high: 0.4 },
  ];
  expect([verdictOn(fall, SUCCESS), verdictOn(fall, COLLISIONS)]).toEqual(["bad", "good"]);
  expect([verdictOn(unsure, SUCCESS), verdictOn({ value: 1 }, SUCCESS)]).toEqual(["plain", "plain"]);
});

test("what wasn't measured never reads as zero, and zero has no sign", () => {
  expect([SUCCESS.show(null), SUCCESS.show(0), amount(undefined, "m")]).toEqual(["–", "0%", "–"]);
  expect([signed(-0.001), signed(0.001), signed(-1), signed(1)]).toEqual(["0.00", "0.00", "−1.00", "+1.00"]);
});

test("amounts and times take the unit that suits them", () => {
  expect([amount(0.0657, "m"), amount(1.5, "m"), amount(0.5, "m/s")]).toEqual([
    "6.57 cm",
    "1.5 m",
    "0.5 m/s",
  ]);
  expect([59.4, 59.6, 3599].map(duration)).toEqual(["59 s", "1 min", "1 h 0 min"]);
});
