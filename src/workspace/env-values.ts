import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { parseEnv } from "node:util";
import { readText } from "../base/files.ts";
import { union } from "../base/lists.ts";
import { orNothing } from "../base/problem.ts";
import { variables } from "../base/variables.ts";
import { holdsSecrets } from "../git/excluded.ts";

const SHORTEST_SECRET = 12;

/** A localhost URL without a login is not a secret, and most READMEs contain one. */
const LOCAL = /^(\w+:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?(\/[\w/-]{0,20})?$/;

export const isEnvFile = (path: string): boolean =>
  /^\.env(rc$|\.|$)|\.env$/i.test(basename(path)) && holdsSecrets(path);

/** The values in these `.env` files that are long enough to be secrets. Each line of a value counts separately. */
export const envValues = (files: string[]): string[] =>
  union(files.flatMap((file) => Object.values(parseEnv(readText(file, Number.POSITIVE_INFINITY) ?? ""))))
    .flatMap((value = "") => value.split("\n").map((line) => line.trim()))
    .filter((value) => value.length >= SHORTEST_SECRET && !LOCAL.test(value));

/** The values in the folder's own `.env` files. A Python environment may be a folder named `.env`, which is skipped. */
export const envValuesIn = (dir: string): string[] =>
  (orNothing(() => readdirSync(dir)) ?? [])
    .filter(isEnvFile)
    .flatMap((name) => orNothing(() => envValues([join(dir, name)])) ?? []);

export const SECRET_NAME = /key|token|secret|passw|credential|authorization|^(access|refresh)$/i;

/** The values of the environment's variables whose names suggest a secret. A path is not a secret. */
export const secretVariables = (shortest = SHORTEST_SECRET): string[] =>
  Object.entries(variables()).flatMap(([name, value = ""]) =>
    SECRET_NAME.test(name) && value.length >= shortest && !value.startsWith("/") ? value : [],
  );
