import { extname } from "node:path";
import { go } from "./go.ts";
import { java } from "./java.ts";
import { javascript } from "./javascript.ts";
import type { Language } from "./language.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust.ts";

export const LANGUAGES: Language[] = [javascript, python, rust, go, java, ruby];

export const grammarOf = (path: string, { files }: Language): string | undefined =>
  Object.keys(files.grammars).find((grammar) => files.grammars[grammar]?.includes(extname(path)));

/** Undefined for a file in any other language. Such a file is never parsed. */
export const languageOf = (path: string): Language | undefined => LANGUAGES.find((each) => grammarOf(path, each));

export const reportedAs = (path: string): Language["files"]["reportedAs"] => languageOf(path)?.files.reportedAs;
