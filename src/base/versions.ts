import { z } from "zod";
import { readText } from "./files.ts";
import { shipped } from "./package.ts";
import { Problem } from "./problem.ts";

const Manifest = z.object({ version: z.string(), engines: z.object({ node: z.string(), opencode: z.string() }) });

export const manifest = (): z.output<typeof Manifest> =>
  Manifest.parse(JSON.parse(readText(shipped("package.json")) ?? ""));

export const versionIn = (text: string): string => /\d+(\.\d+)+/.exec(text)?.[0] ?? "";

/** Throws if the version that a program has `said` is below the floor. A build from source says 0.0.0, or no number. */
export function requireVersion(program: string, said: string, floor: string, what = "LoopCraft"): void {
  const found = versionIn(said);
  const least = versionIn(floor);
  if (found && found !== "0.0.0" && found.localeCompare(least, "en", { numeric: true }) < 0)
    throw new Problem(`${what} needs ${program} ${least} or later, and this is ${found}. Upgrade ${program}.`);
}
