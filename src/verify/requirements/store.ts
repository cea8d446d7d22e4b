import { z } from "zod";
import { readText } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { dataHome } from "../../base/paths.ts";
import { orNothing } from "../../base/problem.ts";
import { writeText } from "../../base/write.ts";
import { HELD_BACK } from "../../sandbox/defaults.ts";
import { type Spec, SpecFile } from "./spec.ts";

// The tester's files are kept outside every work tree, in a folder that the sandbox hides.

const pathOf = (id: string): string => dataHome(HELD_BACK, `${id}.json`);

/** Returns the id of the files, which is a hash of them. */
export function storeFiles(files: SpecFile[]): string {
  const text = JSON.stringify(files);
  const id = sha256(text, 24);
  writeText(pathOf(id), text, { mode: 0o600 });
  return id;
}

/** Returns undefined if the spec has no files, or if they are gone from this machine. */
export const readFiles = ({ tests }: Spec): SpecFile[] | undefined =>
  tests && orNothing(() => z.array(SpecFile).parse(JSON.parse(readText(pathOf(tests.files)) ?? "")));
