import { sha256 } from "../base/hash.ts";
import type { Failure } from "../checks/failures.ts";

// The keys by which the user's acceptance of a finding is stored.

/** A failure that names no test could be any failure, so it is accepted only for the files that it was shown on. */
export const finalKey = (
  { check, file, name }: Pick<Failure, "check" | "file" | "name">,
  command: string,
  tree: string,
): string => (name === check ? `${command}:${tree}` : `${check}:${file}:${name}`);

/** Two objections with the same words have the same key, whatever line numbers they give. */
export function objectionKey(message: string): string {
  const words =
    message
      .toLowerCase()
      .replace(/(:|\blines? )\d+(-\d+)?/g, "")
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return `review:${sha256(words.join(" "), 12)}`;
}
