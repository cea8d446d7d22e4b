import { z } from "zod";
import { readText } from "./files.ts";
import { shipped } from "./package.ts";
import { Problem } from "./problem.ts";

const Manifest = z.object({ version: z.string(), engines: z.object({ node: z.string(), opencode: z.string() }) });

export const manifest = (): z.output<typeof Manifest> =>
  Manifest.parse(JSON.parse(readText(shipped("package.json")) ?? ""));

export const versionIn = (text: string): string => /\d+(\.\d+)+/.exec(text)?.[0] ?? "";

/** Throws if the version in `output` is below `minimum`. A build from source (0.0.0, or no number) passes. */
export function requireVersion(program: string, output: string, minimum: string, what = "LoopCraft"): void {
  const found = versionIn(output);
  const least = versionIn(minimum);
  if (found && found !== "0.0.0" && found.localeCompare(least, "en", { numeric: true }) < 0)
    throw new Problem(`${what} needs ${program} ${least} or later, and this is ${found}. Upgrade ${program}.`);
}
