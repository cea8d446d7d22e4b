// Builds dist/. With --watch it builds again at each change of the source.
import { chmodSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, context } from "esbuild";
import { z } from "zod";

const NODE = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  logLevel: "warning",
};

async function writeSchema() {
  const outfile = resolve("node_modules/.cache/loopcraft/config.mjs");
  await build({ ...NODE, entryPoints: ["src/project/config.ts"], outfile });
  const { Config } = await import(pathToFileURL(outfile).href);
  const schema = {
    title: "LoopCraft",
    allowComments: true,
    ...z.toJSONSchema(Config, { io: "input", target: "draft-7" }),
  };
  writeFileSync("dist/loopcraft.schema.json", `${JSON.stringify(schema, null, 2)}\n`);
}

const code = await context({
  ...NODE,
  entryPoints: { index: "src/index.ts", unattended: "src/unattended.ts", cli: "src/cli/index.ts" },
  outdir: "dist",
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
});
await code.rebuild();
chmodSync("dist/cli.js", 0o755);
await writeSchema();
await (process.argv.includes("--watch") ? code.watch() : code.dispose());
