// Builds dist/. With --watch it builds again at each change of the source.
import { chmodSync, copyFileSync, writeFileSync } from "node:fs";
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
  await build({ ...NODE, entryPoints: ["src/config/config.ts"], outfile });
  const { Config } = await import(pathToFileURL(outfile).href);
  const schema = {
    title: "LoopCraft",
    allowComments: true,
    ...z.toJSONSchema(Config, { io: "input", target: "draft-7" }),
  };
  writeFileSync("dist/loopcraft.schema.json", `${JSON.stringify(schema, null, 2)}\n`);
}

/** zod would make the page seven times as large. The page may import only types from the modules that use zod. */
const noZod = {
  name: "no-zod",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^zod(\/|$)/ }, () => ({
      errors: [{ text: "The page must not load zod. Use `import type` for this file in src/view/page." }],
    })),
};

const code = await context({
  ...NODE,
  entryPoints: {
    index: "src/index.ts",
    "unattended/index": "src/unattended.ts",
    "opencode-1": "src/opencode/v1/plugin.ts",
    "opencode-2": "src/opencode/v2/plugin.ts",
    tui: "src/tui.ts",
    cli: "src/cli/index.ts",
  },
  outdir: "dist",
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
});
// Temporal bundles this file for its sandbox, so it shares no chunk with the rest.
const workflows = await context({
  ...NODE,
  entryPoints: { workflows: "src/fleet/workflows/index.ts" },
  outdir: "dist",
});
const page = await context({
  entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((file) => `src/view/page/${file}`),
  outdir: "dist/page",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  format: "esm",
  minify: true,
  plugins: [noZod],
  logLevel: "warning",
});
await Promise.all([code.rebuild(), workflows.rebuild(), page.rebuild()]);
copyFileSync("node_modules/diff/LICENSE", "dist/page/diff.LICENSE");
chmodSync("dist/cli.js", 0o755);
await writeSchema();
for (const part of [code, workflows, page]) await (process.argv.includes("--watch") ? part.watch() : part.dispose());
