// Builds dist/. With --watch it builds again at each change of the source.
import { context } from "esbuild";

const plugin = await context({
  entryPoints: ["src/index.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
  chunkNames: "chunks/[name]-[hash]",
  logLevel: "warning",
});
await plugin.rebuild();
await (process.argv.includes("--watch") ? plugin.watch() : plugin.dispose());
