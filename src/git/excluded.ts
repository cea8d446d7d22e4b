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

/** Build output, logs and the like, by their usual names. */
export const isGenerated: (path: string) => boolean = picomatch(
  [
    "**/{dist,build,out,coverage,htmlcov,target,tmp,logs,.idea,.svelte-kit,.output,_build,DerivedData}/**",
    "**/{*.{log,pyc,o,so,class,jar,whl,dll,dylib,exe,tsbuildinfo,swp,pid},.coverage}",
    "**/.opencode/{package.json,package-lock.json,bun.lock,.gitignore}",
  ],
  { dot: true },
);

/** Untracked paths whose owner is known. An entry that ends with a slash means the whole folder. */
export interface UntrackedOwners {
  checkOutput: ReadonlySet<string>;
  /** What was ignored or withheld when the step began. */
  userOwnedPaths: ReadonlySet<string>;
  /** Files that the agent's editing tools wrote. They are its work, even inside a folder of the two sets above. */
  written: ReadonlySet<string>;
  /** What LoopCraft keeps out of git, whoever writes it. */
  private: ReadonlySet<string>;
  /** The folders of Yarn's packages that the project commits. Its install needs every file there. */
  trackedCaches?: string[];
}

const NONE: ReadonlySet<string> = new Set();

export const NO_OWNERS: UntrackedOwners = { checkOutput: NONE, userOwnedPaths: NONE, written: NONE, private: NONE };

const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));

/** Returns the entry that is this path, or one of its folders. */
export const entryFor = (path: string, entries: ReadonlySet<string>): string | undefined =>
  entries.size === 0 ? undefined : [path, ...foldersOf(path)].find((each) => entries.has(each));

/**
 * Decides whether an untracked file stays out of backups, diffs, commits and rollbacks. The report names a `withheld`
 * file to the user. It does not name caches and other litter.
 */
export function exclusion(root: string, path: string, owned: UntrackedOwners): { withheld?: string } | undefined {
  if (owned.trackedCaches?.some((folder) => path.startsWith(folder))) return undefined;
  const isWritten = owned.written.has(path);
  if (isLitter(path) || owned.private.has(path) || (!isWritten && entryFor(path, owned.checkOutput))) return {};
  const userOwned = isWritten ? undefined : entryFor(path, owned.userOwnedPaths);
  if (userOwned) return { withheld: userOwned };
  const isRepository = path.endsWith("/");
  const size = lstatSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0;
  return isRepository || holdsSecrets(path) || size > MAX_BYTES ? { withheld: path } : undefined;
}

/** Shortens a long list: files are replaced by their folder, if that folder has no other files. */
export function condense(paths: string[], holdsOthers: (folder: string) => boolean): string[] {
  if (paths.length <= 50) return paths;
  return [...new Set(paths.map((path) => foldersOf(path).find((folder) => !holdsOthers(folder)) ?? path))];
}
