// Builds dist/. With --watch it builds again at each change of the source.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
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

/** Node cannot import TypeScript, so the module is built first. */
async function importSource(file) {
  const outfile = resolve("node_modules/.cache/loopcraft", `${basename(file, ".ts")}.mjs`);
  await build({ ...NODE, entryPoints: [file], outfile });
  return import(pathToFileURL(outfile).href);
}

async function writeCharts() {
  const { chartOf } = await importSource("src/chart/chart.ts");
  const { readFrontmatter } = await importSource("src/chart/frontmatter.ts");
  mkdirSync("dist/charts", { recursive: true });
  for (const name of readdirSync("machines").filter((each) => each.endsWith(".md"))) {
    const file = `machines/${name}`;
    const frontmatter = readFrontmatter(file, readFileSync(file, "utf8"));
    const built = { data: frontmatter.data, chart: chartOf(frontmatter) };
    writeFileSync(`dist/charts/${basename(name, ".md")}.json`, JSON.stringify(built));
  }
}

async function writeSchema() {
  const { Config } = await importSource("src/config/config.ts");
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

/** Every start loads zod. Its hundred files, most of which are translations, load much faster as one without those. */
const inlineZod = {
  name: "inline-zod",
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^zod$/ }, () => ({ path: fileURLToPath(import.meta.resolve("zod")) }));
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({ contents: "export {};" }));
  },
};

const code = await context({
  ...NODE,
  plugins: [inlineZod],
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
copyFileSync("node_modules/zod/LICENSE", "dist/chunks/zod.LICENSE");
chmodSync("dist/cli.js", 0o755);
await Promise.all([writeSchema(), writeCharts()]);
const isWatching = process.argv.includes("--watch");
for (const part of [code, workflows, page]) await (isWatching ? part.watch() : part.dispose());
if (isWatching) watch("machines", () => writeCharts().catch((error) => console.error(error.message)));
