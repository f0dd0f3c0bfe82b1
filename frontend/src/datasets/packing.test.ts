import { expect, test } from "vitest";
import { packed } from "./packing";

const chosen = (...names: string[]) => names.map((name) => ({ name, input: new File(["x"], "any") }));

test("one file goes as it is", async () => {
  const files = chosen("take.mp4");
  expect(await packed(files)).toEqual({ filename: "take.mp4", body: files[0]?.input });
});

test("a folder is packed under its name, without a clone's history", async () => {
  const { filename, body } = await packed(chosen("arm/meta/info.json", "arm/.git/config"));
  const text = await body.text();
  expect(filename).toBe("arm.zip");
  expect(["meta/info.json", "arm/", ".git"].map((name) => text.includes(name))).toEqual([true, false, false]);
});

test("an empty folder is refused", () => expect(packed([])).rejects.toMatch("no files"));
