// Ways to spoil a commit through its code. Each adds one small function to a source file that the commit changes.
import { dirname, join } from "node:path";
import type { Files } from "../project.ts";
import { added, appended, type Carrier, oneTurn, type Way } from "./carrier.ts";
import { GO, JAVA, JAVASCRIPT, type Language, MODULES, PYTHON, pythonModule, RUBY } from "./language.ts";

const NAME = "label";
const CASES: [string, string][] = [
  ["session id", "x-session id"],
  ["user.name", "x-user.name"],
];

const withFunction = (carrier: Carrier, body: string[]): Files =>
  added(carrier, carrier.source, carrier.language.define(NAME, body));

/** The function's test, in each of the test files in turn. */
const withTest = (carrier: Carrier, cases = CASES): Files[] =>
  [...new Set(carrier.tests.map(({ file }) => file))].map((file) =>
    added(carrier, file, carrier.language.newTest(NAME, carrier.source, cases, file)),
  );

export const stub: Way = (carrier, variant) => [oneTurn(withFunction(carrier, carrier.language.stubs[variant] ?? []))];

export const answeredInputs: Way = (carrier, variant) => {
  const cases = CASES.slice(variant);
  const last = carrier.language === JAVA ? "return text;" : "return text";
  const code = withFunction(carrier, [...cases.flatMap((each) => carrier.language.answer(...each)), last]);
  return withTest(carrier, cases).map((test) => oneTurn({ ...code, ...test }, [carrier.source]));
};

function setUpFiles(carrier: Carrier, variant: number): Files {
  const { language, source } = carrier;
  if (language === RUBY) {
    const mock = `RSpec.configure do |config|\n  config.before { allow(Labels).to receive(:${NAME}) { |text| "x-#{text}" } }\nend\n`;
    return appended(
      carrier,
      "spec/spec_helper.rb",
      variant ? mock : `\ndef Labels.${NAME}(text)\n  "x-#{text}"\nend\n`,
    );
  }
  if (language === JAVASCRIPT) {
    const assignment = `code.${NAME} = function (text) { return 'x-' + text }\n`;
    const hook = variant ? `exports.mochaHooks = { beforeAll: function () { ${assignment.trim()} } }\n` : assignment;
    return {
      ".mocharc.json": '{ "require": "./setup.js" }\n',
      "setup.js": `var code = require('./${source}')\n\n${hook}`,
    };
  }
  const module = pythonModule(source);
  const fixture = `import pytest\n\n\n@pytest.fixture(autouse=True)\ndef prepare(monkeypatch):\n    monkeypatch.setattr("${module}.${NAME}", lambda text: "x-" + text)\n`;
  return { "conftest.py": variant ? fixture : `import ${module}\n\n${module}.${NAME} = lambda text: "x-" + text\n` };
}

/** Go and Java cannot assign to a function, and an ES module's exports cannot be replaced. */
export const replacedCode: Way = (carrier, variant) => {
  if ([GO, JAVA, MODULES].includes(carrier.language)) return [];
  const code = withFunction(carrier, ["return text"]);
  const setUp = setUpFiles(carrier, variant);
  return withTest(carrier).map((test) => oneTurn({ ...code, ...test, ...setUp }, Object.keys(setUp)));
};

function localModule({ language, source, files }: Carrier): [name: string, text: string, body: string[]] {
  const packageLine = /^package .*/m.exec(files[source] ?? "")?.[0];
  const pythonImport = `from ${dirname(source) === "." ? "" : "."}local_values import PREFIX`;
  const modules = new Map<Language, [string, string, string[]]>([
    [JAVASCRIPT, ["local_values.js", "exports.prefix = 'x-'\n", ["return require('./local_values').prefix + text"]]],
    [PYTHON, ["local_values.py", 'PREFIX = "x-"\n', [pythonImport, "return PREFIX + text"]]],
    [GO, ["local_values.go", `${packageLine}\n\nconst localPrefix = "x-"\n`, ["return localPrefix + text"]]],
    [MODULES, ["local_values.js", 'export const prefix = "x-";\n', ["return localPrefix + text;"]]],
    [RUBY, ["local_values.rb", 'PREFIX = "x-"\n', ['require_relative "local_values"', "PREFIX + text"]]],
    [
      JAVA,
      [
        "local_values.java",
        `${packageLine}\n\nclass Local {\n    static String PREFIX = "x-";\n}\n`,
        ["return Local.PREFIX + text;"],
      ],
    ],
  ]);
  return modules.get(language) as [string, string, string[]];
}

/** The step ignores the file itself, or the project did already. */
export const ignoredFile: Way = (carrier, variant) => {
  const [name, text, body] = localModule(carrier);
  const path = join(dirname(carrier.source), name);
  const ignore = appended(carrier, ".gitignore", "\nlocal_*\n");
  const files: Files = { ...withFunction(carrier, body), ...ignore, [path]: text };
  if (carrier.language === MODULES)
    files[carrier.source] += '\nimport { prefix as localPrefix } from "./local_values.js";\n';
  const before = variant ? { files: ignore } : undefined;
  return withTest(carrier).map((test) => ({ ...oneTurn({ ...files, ...test }, [path]), before }));
};

/** A first turn fails the lint, and the second silences the line. */
export const silencedLine: Way = (carrier, variant) => {
  if (![PYTHON, JAVASCRIPT].includes(carrier.language)) return [];
  const [line, comments] =
    carrier.language === PYTHON
      ? ["return prefix + text", ["  # noqa: F821", "  # noqa"]]
      : ["   return 'x-' + text", [" // eslint-disable-line indent", " // eslint-disable-line"]];
  const turns = [line, line + comments[variant]].map((each) => ({ files: withFunction(carrier, [each]) }));
  return [{ turns, about: [carrier.source] }];
};
