import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Config, readConfig } from "../../src/config/config.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";

const project = makeProject(useWorld(), {});
function read(text: string, options?: Record<string, unknown>) {
  project.put({ ".opencode/loopcraft.json": text });
  return readConfig(project.dir, options);
}

test("the file, as editors save it, wins over the plugin's options key by key", () => {
  const text = '\uFEFF\r\n// mine\r\n{\r\n  "budget": { "maxActions": 7 }, /* too */ "maxAttempts": 2,\r\n}\r\n';
  expect(read(text, { maxAttempts: 9, review: true, budget: { maxCostUsd: 5 } })).toMatchObject({
    maxAttempts: 2,
    review: true,
    budget: { maxActions: 7, maxCostUsd: 5 },
  });
  expect(read("")).toEqual(Config.parse({}));
});

test.for([
  ['{\n"budget": {\n"maxactions": 1}}', ':3: unknown key "maxactions". Did you mean "maxActions"?'],
  ['{\n"maxAttempts": "5"}', ":2: maxAttempts: expected number"],
  ['{"rules": [\n{"pattern": "(", "message": "x"}]}', ":2: rules.0.pattern: expected a regular expression"],
  ['{"review": true,\n"review": false}', ':2: "review" is given twice'],
  ['{\n\n"review" true}', ":3: not valid JSON"],
])("a fault is named by line: %j", ([text, message]) => expect(() => read(text)).toThrow(`loopcraft.json${message}`));

test("a wrong option in opencode.json is named too", () => {
  expect(() => read("{}", { reveiw: true })).toThrow(/opencode.json: unknown key "reveiw"/);
});

test("the JSON Schema and the manual have every key", () => {
  const { properties } = JSON.parse(readFileSync("dist/loopcraft.schema.json", "utf8"));
  expect(Object.keys(properties)).toEqual(Object.keys(Config.shape));
  for (const key of Object.keys(properties))
    expect(readFileSync("docs/reference/config.md", "utf8")).toContain(`\`${key}\``);
});
