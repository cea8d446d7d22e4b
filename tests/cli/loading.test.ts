import { build } from "esbuild";
import { expect, test } from "vitest";

test("list loads none of the libraries that only a running loop needs", async () => {
  const { metafile } = await build({
    entryPoints: ["src/cli/list.ts"],
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    metafile: true,
    write: false,
  });
  const imported = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  const libraries = new Set(imported.filter((path) => !path.startsWith("node:")));
  expect([...libraries].sort()).toEqual(["fastest-levenshtein", "jsonc-parser", "proper-lockfile", "zod"]);
});
