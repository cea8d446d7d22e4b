import { lstatSync } from "node:fs";
import { join } from "node:path/posix";
import picomatch from "picomatch";
import { FILES } from "../base/files.ts";

const MAX_BYTES = 10 * 1024 * 1024;

export const holdsSecrets: (path: string) => boolean = picomatch(
  [
    "**/{.env,.env.*,*.env,.envrc,.netrc,.pypirc}",
    "**/*.{pem,key,p12,pfx,jks,keystore}",
    "**/id_{rsa,dsa,ecdsa,ed25519}",
  ],
  {
    dot: true,
    nocase: true,
    ignore: ["**/*.{example,sample,template,dist}", "**/{example,sample}.env"],
  },
);

export const isLitter: (path: string) => boolean = picomatch(
  [
    "**/{node_modules,.venv,.pnpm-store,.yarn/cache,.gradle,.next,.nuxt,.turbo,.cache,.parcel-cache,.nyc_output}{,/**}",
    "**/{__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,.hypothesis,.tox,*.egg-info}/**",
    "**/venv/{bin,lib,lib64,include,Lib,Scripts,pyvenv.cfg}{,/**}",
    "**/target/{debug/**,release/**,tmp/**,CACHEDIR.TAG,.rustc_info.json,.rustdoc_fingerprint.json}",
    "**/{.DS_Store,.eslintcache}",
    `**/{${FILES.state}*,${FILES.plan}*,${FILES.store}/**}`,
  ],
  { dot: true },
);

/** Untracked paths whose owner is known. An entry that ends with a slash stands for all that is in that folder. */
export interface Owned {
  checkOutput: ReadonlySet<string>;
  /** What was ignored or withheld when the step began. */
  userOwnedPaths: ReadonlySet<string>;
  /** What the agent's editing tools wrote, even in a folder of the other two. */
  written: ReadonlySet<string>;
  /** What LoopCraft keeps out of git, whoever writes it. */
  private: ReadonlySet<string>;
}

const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));

/** The entry that is this path, or a folder that holds it. */
export const entryFor = (path: string, entries: ReadonlySet<string>): string | undefined =>
  entries.size === 0 ? undefined : [path, ...foldersOf(path)].find((each) => entries.has(each));

/**
 * The one rule for which untracked files stay out of backup, diff, commit and rollback. One that is withheld is
 * named to the user, by the entry that is given; litter is not.
 */
export function exclusion(root: string, path: string, owned: Owned): { withheld?: string } | undefined {
  const isWritten = owned.written.has(path);
  if (isLitter(path) || owned.private.has(path) || (!isWritten && entryFor(path, owned.checkOutput))) return {};
  const userOwned = isWritten ? undefined : entryFor(path, owned.userOwnedPaths);
  if (userOwned) return { withheld: userOwned };
  const isRepository = path.endsWith("/");
  const size = lstatSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0;
  return isRepository || holdsSecrets(path) || size > MAX_BYTES ? { withheld: path } : undefined;
}

/** Names a crowd of files by their folder, where that holds nothing else, so that the list stays short. */
export function condense(paths: string[], holdsOthers: (folder: string) => boolean): string[] {
  if (paths.length <= 50) return paths;
  return [...new Set(paths.map((path) => foldersOf(path).find((folder) => !holdsOthers(folder)) ?? path))];
}
