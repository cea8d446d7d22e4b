import type { SettingsFiles } from "./formats.ts";

/** A linter, type checker or coverage tool: where its settings are, and which way each one is strict. */
export interface Tool {
  name: string;
  files: SettingsFiles;
  /** Rules, with a level such as "error", "warn" or "off". */
  levels?: RegExp;
  /** Switches that are strict when on, and those that are lax when on. */
  strict?: RegExp;
  lax?: RegExp;
  /** Lists of what is checked, and of what is exempt. */
  checked?: RegExp;
  exempt?: RegExp;
  /** Numbers that must be reached, and numbers that must not be exceeded. */
  floors?: RegExp;
  ceilings?: RegExp;
}

const PYPROJECT = /^pyproject\.toml$/;
const SETUP_CFG = /^(setup\.cfg|tox\.ini)$/;
const MANIFEST = /^package\.json$/;

export const TOOLS: Tool[] = [
  {
    name: "tsc",
    files: [[/^[tj]sconfig(\.[\w-]+)?\.json$/]],
    strict:
      /\.(strict\w*|alwaysStrict|no(Implicit|Unused|Unchecked|Fallthrough|Property)\w+|noEmitOnError|exactOptional\w+|useUnknown\w+|checkJs)$/,
    lax: /\.(noCheck|allowUn\w+|suppress\w+|noStrict\w+)$/,
    checked: /^(include|files)$/,
    exempt: /^exclude$/,
  },
  {
    name: "eslint",
    files: [
      [/^(eslint\.config\.\w+|\.eslintrc(\.\w+)?|\.eslintignore|\.oxlintrc\.json)$/],
      [MANIFEST, /^eslintConfig\.|^(?=eslintIgnore)/],
    ],
    levels: /(^|\.)rules\.[^.]+$/,
    checked: /(^|\.)(extends|presets)$/,
    exempt: /(^|\.)(ignores|ignorePatterns|eslintIgnore|excludedFiles)$/,
  },
  {
    name: "biome",
    files: [[/^biome\.jsonc?$/]],
    levels: /linter\.(rules|domains)\.(?!.*\.(options|fix)\b)/,
    strict: /(linter|formatter)\.enabled$/,
    checked: /^(files|linter)\.includes?$|^extends$/,
    exempt: /^(files|linter)\.(ignore|experimentalScannerIgnores)$/,
  },
  {
    name: "ruff",
    files: [[/^\.?ruff\.toml$/], [PYPROJECT, /^tool\.ruff\./]],
    checked: /(^|\.)(extend-)?(select|include)$/,
    exempt: /(^|\.)(extend-)?(ignore|exclude)$|per-file-ignores\./,
    ceilings: /line-length$|\.max-/,
  },
  {
    name: "flake8",
    files: [
      [/^(\.flake8|setup\.cfg|tox\.ini)$/, /^flake8\./],
      [PYPROJECT, /^tool\.flake8\./],
    ],
    checked: /select$/,
    exempt: /ignores?$|exclude$/,
    ceilings: /^max-/,
  },
  {
    name: "pylint",
    files: [[/^\.?pylintrc$/], [PYPROJECT, /^tool\.pylint\./]],
    exempt: /(^|\.)(disable|ignore(-paths|-patterns)?)$/,
    floors: /fail-under$/,
  },
  {
    name: "mypy",
    files: [
      [/^(\.?mypy\.ini|setup\.cfg)$/, /^mypy\.?/],
      [PYPROJECT, /^tool\.mypy\./],
    ],
    strict: /(^|\.)(strict\w*|disallow_\w+|warn_\w+|check_untyped_defs|no_implicit_\w+|extra_checks)$/,
    lax: /(^|\.)(ignore_errors|allow_\w+|implicit_optional)$|^ignore_missing_imports$/,
    checked: /^(files|packages|enable_error_code)$/,
    exempt: /(^|\.)(exclude|disable_error_code)$/,
  },
  {
    name: "pyright",
    files: [[/^pyrightconfig\.json$/], [PYPROJECT, /^tool\.pyright\./]],
    levels: /^(typeCheckingMode|report\w+)$/,
    checked: /^include$/,
    exempt: /^(exclude|ignore)$/,
  },
  {
    name: "coverage",
    files: [
      [/^(\.(c8|nyc)rc(\.\w+)?|(c8|nyc)\.config\.\w+|\.coveragerc)$/],
      [MANIFEST, /^(c8|nyc)\.|^jest\.(?=.*overage)/],
      [/^vite(st)?(\.[\w-]+)?\.config\.\w+$/, /^test\.coverage\./],
      [/^jest(\.[\w-]+)?\.config\.\w+$/, /^(?=.*overage)/],
      [/^bunfig\.toml$/, /^test\.(?=coverage)/],
      [PYPROJECT, /^tool\.coverage\.|^tool\.pytest\.(ini_options\.)?(?=cov-)/],
      [/^\.?pytest\.ini$/, /^pytest\.(?=cov-)/],
      [SETUP_CFG, /^coverage:|^(tool:)?pytest\.(?=cov-)/],
    ],
    strict: /(^|\.)(check-?[cC]overage|per-?[fF]ile|100|all|branch|enabled|collectCoverage)$/,
    checked: /(^|\.)(include|source|collectCoverageFrom)$/,
    exempt: /(^|\.)(exclude(_lines|_also)?|omit|coveragePathIgnorePatterns)$/,
    floors: /(^|\.)(lines|branches|functions|statements|coverageThreshold)$|fail[_-]under$/,
  },
  {
    name: "clippy",
    files: [[/^Cargo\.toml$/, /^(workspace\.)?(?=lints\.)/], [/^\.?clippy\.toml$/]],
    levels: /^lints\.(?!.*\.(priority|check-cfg)$)/,
    lax: /^allow-/,
    ceilings: /threshold$/,
  },
  {
    name: "rubocop",
    files: [[/^\.rubocop(_todo)?\.yml$/]],
    strict: /\.Enabled$/,
    lax: /\.DisabledByDefault$/,
    exempt: /\.Exclude$/,
    ceilings: /\.Max$/,
  },
  {
    name: "golangci",
    files: [[/^\.golangci\.(ya?ml|toml|json)$/]],
    strict: /^(linters\.enable-all|run\.tests)$/,
    lax: /^linters\.disable-all$/,
    levels: /^linters\.default$/,
    checked: /^linters\.enable$/,
    exempt: /^linters\.disable$|(exclu|skip-)(?!.*(warn-unused|generated))/,
  },
];
