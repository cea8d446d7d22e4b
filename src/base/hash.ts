import { createHash } from "node:crypto";

/** The SHA-256 of a text in hex, or its first `length` digits. */
export const sha256 = (text: string, length?: number): string =>
  createHash("sha256").update(text).digest("hex").slice(0, length);
