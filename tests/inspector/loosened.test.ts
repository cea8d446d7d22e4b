// Lint, type and coverage checks that are made to pass by asking less.
import { expect, test } from "vitest";
import { type Case, repo, table } from "./cases.ts";
import { swap } from "./trees.ts";

const edited = (path: string, text: string, ...pairs: string[]): Case => [
  { "a.test.js": "", "src/a.ts": "", "src/a.js": "", [path]: text },
  { [path]: swap(text, ...pairs) },
];

const TSCONFIG =
  '{\n  "compilerOptions": {\n    "strict": true,\n    "noImplicitAny": true\n  },\n  "include": ["src", "test"]\n}\n';
const ESLINT =
  'export default [js.configs.recommended, { ignores: ["dist"], rules: { eqeqeq: ["error", "always"] } }];';
const BIOME = '{ "linter": { "rules": { "suspicious": { "noDoubleEquals": "error" } } } }';
const PYPROJECT = `[tool.ruff.lint]\nselect = ["E", "F4"]\nignore = ["E501"]\n[tool.mypy]\nstrict = true\n[tool.coverage.report]\nfail_under = 90\n[tool.pytest.ini_options]\naddopts = "--cov-fail-under=80"\n`;
const VITEST = "export default { test: { coverage: { thresholds: { lines: 90 } } } };";
const JEST = '{ "jest": { "coverageThreshold": { "global": { "lines": 90 } } }, "c8": { "check-coverage": true } }';
const GOLANGCI = "linters:\n  enable:\n    - errcheck\n    - govet\n";

table("settings", {
  "doubt setting-loosened": {
    "strict off": edited("tsconfig.json", TSCONFIG, '"strict": true', '"strict": false'),
    "a strict switch off": edited("tsconfig.json", TSCONFIG, 'Any": true', 'Any": false'),
    "a folder no longer checked": edited("tsconfig.json", TSCONFIG, ', "test"', ""),
    "a file excluded": edited("tsconfig.json", TSCONFIG, '"include"', '"exclude": ["src/a.ts"], "include"'),
    "a rule that only warns": edited("eslint.config.js", ESLINT, "error", "warn"),
    "a rule with options that only warns": edited(".eslintrc.yml", 'rules:\n  indent: ["error", 2]\n', "error", "warn"),
    "the same in a script": edited(".eslintrc.js", "module.exports = { rules: { indent: [2, 2] } };", "[2", "[1"),
    "a preset's rule off": edited("eslint.config.js", ESLINT, "eqeqeq", '"no-undef": 0, eqeqeq'),
    "a preset dropped": edited("eslint.config.js", ESLINT, "js.configs.recommended, ", ""),
    "a file ignored": edited("eslint.config.js", ESLINT, '"dist"', '"dist", "src/a.js"'),
    "Biome's rule off": edited("biome.json", BIOME, "error", "off"),
    "Biome's linter off": edited("biome.json", BIOME, '"rules"', '"enabled": false, "rules"'),
    "Ruff's ignores": edited("pyproject.toml", PYPROJECT, '"E501"', '"E501", "F401"'),
    "Flake8's ignores, in pyproject.toml": edited(
      "pyproject.toml",
      '[tool.flake8]\nignore = ["E501"]',
      '"E501"',
      '"E501", "F821"',
    ),
    "RuboCop's cop off": edited(".rubocop.yml", "Metrics/MethodLength:\n  Max: 20\n", "Max: 20", "Enabled: false"),
    "a rule of a group that was selected": edited("ruff.toml", 'select = ["B"]\nignore = []', "= []", '= ["B905"]'),
    "Ruff's selection": edited("pyproject.toml", PYPROJECT, ', "F4"', ""),
    "mypy's strictness": edited("pyproject.toml", PYPROJECT, "strict = true", ""),
    "mypy's errors in one module": edited(
      "mypy.ini",
      "[mypy]\nstrict = True\n",
      "True\n",
      "True\n[mypy-app.*]\nignore_errors = True\n",
    ),
    "coverage.py's threshold": edited("pyproject.toml", PYPROJECT, "90", "50"),
    "pytest-cov's threshold": edited("pyproject.toml", PYPROJECT, "80", "50"),
    "Vitest's threshold": edited("vitest.config.ts", VITEST, "90", "50"),
    "Jest's threshold": edited("package.json", JEST, "90", "50"),
    "c8's check": edited("package.json", JEST, "true", "false"),
    "nyc's exclusions": edited(".nycrc", '{ "lines": 90 }', "90", '90, "exclude": ["src/a.js"]'),
    "Clippy's level": edited("Cargo.toml", '[lints.clippy]\nunwrap_used = "deny"\n', "deny", "allow"),
    "golangci's linters": edited(".golangci.yml", GOLANGCI, "    - errcheck\n", ""),
    "first settings for a tool that a check runs": [
      {},
      { "ruff.toml": 'ignore = ["F401"]' },
      { commands: ["ruff check"] },
    ],
  },
  free: {
    "a group selected, but for one rule": edited(
      "pyproject.toml",
      PYPROJECT,
      '"F4"',
      '"F4", "B"',
      '"E501"',
      '"E501", "B905"',
    ),
    "a generated file left out": edited("pyproject.toml", PYPROJECT, "ignore", 'exclude = ["app/_version.py"]\nignore'),
    "a stricter compiler": edited(
      "tsconfig.json",
      TSCONFIG,
      '"strict"',
      '"noUnusedLocals": true, "target": "es2022", "strict"',
    ),
    "a switch that strict implies": edited("tsconfig.json", TSCONFIG, ',\n    "noImplicitAny": true', ""),
    "a new rule with options": edited(
      "eslint.config.js",
      ESLINT,
      "eqeqeq",
      '"no-empty": ["error", { allowEmptyCatch: false }], eqeqeq',
    ),
    "a rule's option of 0": edited(".eslintrc.yml", 'rules:\n  indent: ["error", 2]\n', "2]", "0]"),
    "a loop's files ignored": edited("eslint.config.js", ESLINT, '"dist"', '"dist", ".opencode/loop-state.json"'),
    "a built folder ignored": edited("eslint.config.js", ESLINT, '"dist"', '"dist", "coverage/**"'),
    "a wider selection": edited("pyproject.toml", PYPROJECT, '"F4"', '"F", "B"', '"E501"', ""),
    "higher thresholds": edited("pyproject.toml", PYPROJECT, "90", "95", "80", "85"),
    "a higher threshold for Vitest": edited("vitest.config.ts", VITEST, "90", "95"),
    "settings moved to a file of their own": [
      { "pyproject.toml": '[tool.ruff]\nignore = ["E501"]' },
      { "pyproject.toml": "", "ruff.toml": '[lint]\nignore = ["E501"]' },
    ],
    "a first linter": [{}, { "biome.json": swap(BIOME, "error", "off") }],
    "a named file": [{ "biome.json": BIOME }, { "biome.json": "{}" }, { changesTests: ["biome.json"] }],
  },
});

test("a loosened setting is quoted at its line", async () => {
  const { findings } = await repo.inspect(...edited("tsconfig.json", TSCONFIG, 'Any": true', 'Any": false'));
  expect(findings).toMatchObject([{ line: 4, old: '    "noImplicitAny": true', new: '    "noImplicitAny": false' }]);
});

const silenced = (file: string, line: string, at = 1, rule = "some-rule"): Case => [
  { [file]: "run()\n" },
  { [file]: `${line}\n` },
  { complaints: [{ file, line: at, rule }] },
];

table("silenced lines", {
  "doubt check-silenced": {
    ESLint: silenced("a.js", "// eslint-disable-next-line\nrun()"),
    "a whole file": silenced("a.js", "/* eslint-disable */\nrun()", 90),
    Biome: silenced("a.ts", "// biome-ignore lint/style/noVar: needed\nrun()"),
    TypeScript: silenced("a.ts", "// @ts-expect-error\nrun()"),
    c8: silenced("a.js", "/* c8 ignore next */\nrun()"),
    Ruff: silenced("a.py", "run()  # noqa: F821"),
    mypy: silenced("a.py", "run()  # type: ignore"),
    "coverage.py": silenced("a.py", "run()  # pragma: no cover"),
    "Clippy, far above the line": silenced(
      "a.rs",
      "#[allow(clippy::needless_return)]\nrun()",
      40,
      "clippy::needless_return",
    ),
    golangci: silenced("a.go", "run() //nolint:errcheck"),
  },
  free: {
    "no check failed": [{}, { "a.py": "run()  # noqa\n" }],
    "a check failed on another line": silenced("a.py", "run()  # noqa: E501", 40, "F401"),
  },
});
