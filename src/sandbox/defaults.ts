// What the sandbox allows and hides, unless the config adds to it. A path that names an unset variable is left out.

/** Where tools keep their packages and builds. The folders are made if one of the programs is on the PATH. */
export const CACHES: [programs: string[], paths: string[]][] = [
  [["npm"], ["~/.npm", "$npm_config_cache", "$NPM_CONFIG_CACHE", "$CACHE/node-gyp"]],
  [["npm"], ["$CACHE/node", "$COREPACK_HOME", "$CACHE/ms-playwright", "$PLAYWRIGHT_BROWSERS_PATH"]],
  // Without all of its folder, pnpm silently puts its store in the project.
  [
    ["pnpm", "corepack"],
    ["$DATA/pnpm", "$STATE/pnpm", "$CACHE/pnpm", "$PNPM_HOME"],
  ],
  [
    ["yarn", "corepack"],
    ["$CACHE/yarn", "~/.yarn/berry", "$YARN_CACHE_FOLDER", "$YARN_GLOBAL_FOLDER"],
  ],
  [["bun"], ["~/.bun/install/cache", "$BUN_INSTALL/install/cache", "$BUN_INSTALL_CACHE_DIR"]],
  [["deno"], ["$CACHE/deno", "$DENO_DIR"]],
  [
    ["pip", "pip3"],
    ["$CACHE/pip", "$PIP_CACHE_DIR"],
  ],
  [["uv"], ["$CACHE/uv", "$UV_CACHE_DIR", "$DATA/uv/python"]],
  [["poetry"], ["$CACHE/pypoetry"]],
  [["pre-commit"], ["$CACHE/pre-commit", "$PRE_COMMIT_HOME"]],
  [["go"], ["$CACHE/go-build", "$GOCACHE", "~/go/pkg", "$GOPATH/pkg", "$GOMODCACHE"]],
  [["golangci-lint"], ["$CACHE/golangci-lint"]],
  [["cargo"], ["$CARGO_HOME/registry", "$CARGO_HOME/git", "$CARGO_TARGET_DIR"]],
  [
    ["mvn", "java"],
    ["~/.m2/repository", "~/.m2/wrapper"],
  ],
  [
    ["gradle", "java"],
    ["caches", "daemon", "jdks", "kotlin-profile", "native", "notifications", "wrapper", "workers", ".tmp"].map(
      (name) => `~/.gradle/${name}`,
    ),
  ],
  [["composer"], ["$CACHE/composer"]],
  [["dotnet"], ["~/.nuget/packages", "$DATA/NuGet", "$NUGET_PACKAGES"]],
  // These are allowed only if they exist.
  [[], ["fontconfig", "Cypress", "puppeteer", "prisma", "staticcheck", "matplotlib"].map((name) => `$CACHE/${name}`)],
];

/** Cargo locks these files before it changes its caches. */
export const CARGO_LOCKS: string[] = [".package-cache", ".package-cache-mutate", ".global-cache"];

export const CREDENTIALS: string[] = [
  ...[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store"].map((name) => `~/${name}`),
  ...[".netrc", ".git-credentials", ".pypirc", ".pgpass", ".vault-token", ".gem/credentials"].map(
    (name) => `~/${name}`,
  ),
  ...["gh", "glab-cli", "gcloud", "git/credentials"].map((name) => `$CONFIG/${name}`),
  ...["opencode.json", "opencode.jsonc", "config.json"].map((name) => `$CONFIG/opencode/${name}`),
  ...["auth.json", "mcp-auth.json", "opencode.db", "opencode.db-wal"].map((name) => `$DATA/opencode/${name}`),
  "$STATE/opencode/service.json",
  "$DATA/keyrings",
  "$DATA/kwalletd",
  "$GH_CONFIG_DIR",
  "$GOOGLE_APPLICATION_CREDENTIALS",
  "$AWS_SHARED_CREDENTIALS_FILE",
  "$CARGO_HOME/credentials",
  "$CARGO_HOME/credentials.toml",
];

/** The folder of LoopCraft's data that has the testers' files. */
export const HELD_BACK = "requirements";

export const DEVICES: string[] = ["null", "zero", "full", "tty", "ptmx", "pts", "shm"].map((name) => `/dev/${name}`);

/** The sockets of the system's resolver and user database, of Postgres and of MySQL. */
export const SOCKETS: string[] = [
  "/run/systemd/resolve",
  "/run/systemd/userdb",
  "/var/run/nscd",
  "/var/run/mDNSResponder",
  "/var/run/postgresql",
  "/tmp/.s.PGSQL.5432",
  "/var/run/mysqld",
  "/var/lib/mysql/mysql.sock",
  "/tmp/mysql.sock",
];

export const SECRET_VARIABLE: RegExp =
  /TOKEN(?!IZER)|SECRET|PASSW|CREDENTIAL|(_|API)KEY$|ASKPASS$|^SSH_AUTH_SOCK$|^DBUS_SESSION_|^OPENCODE_CONFIG_CONTENT$/i;

/** Setup keeps these secrets, so that it can install private packages. */
export const REGISTRY_VARIABLE: RegExp = /^(NPM|NODE_AUTH|YARN|BUN|PIP|UV|POETRY_HTTP|CARGO_REGISTRIES)_/i;
