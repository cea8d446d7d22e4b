// Maven, Gradle, RSpec and minitest, from finding the check to the experiments.
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findChecks } from "../../src/checks/find.ts";
import { runCheck } from "../../src/checks/run.ts";
import { runMutants, runNewTests, runOldTests } from "../../src/verify/experiments/index.ts";
import { bench, ref } from "../experiments/lab.ts";
import { type Files, isInstalled, project } from "./projects.ts";

async function results(files: Files) {
  const dir = project(files);
  const [check] = await findChecks(dir);
  return runCheck(check, { dir, timeoutMs: 250_000 });
}

const calc = (more = "") => ({ "lib/calc.rb": `module Calc\n  def self.add(a, b)\n    a + b\n  end\n${more}end\n` });
const spec = (body: string) => ({ "spec/calc_spec.rb": `require "calc"\nRSpec.describe Calc do\n${body}\nend\n` });

describe.skipIf(!isInstalled("rspec"))("Ruby", () => {
  test("RSpec is found, and read test by test", async () => {
    const { tests } = await results({
      ...calc(),
      ...spec(
        'it("adds") { expect(Calc.add(1, 2)).to eq(3) }\ncontext("wrong") { it("fails") { expect(1).to eq(2) } }\nxit("waits") {}',
      ),
    });
    expect(tests).toMatchObject([
      { file: "spec/calc_spec.rb", name: "Calc > adds", status: "passed" },
      { name: "Calc > waits", status: "skipped" },
      { name: "Calc > wrong > fails", status: "failed", message: expect.stringContaining("expected: 2") },
    ]);
  });

  test("a spec that does not load fails, and one that exits has not passed", async () => {
    expect((await results(spec(""))).tests).toMatchObject([{ name: "(outside any test)", status: "failed" }]);
    expect((await results({ ...calc(), ...spec('it("leaves") { exit 0 }') })).incomplete).toContain("RSpec");
  });

  test.for([{}, { Rakefile: 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n' }])(
    "minitest is found and read, with %j",
    async (rakefile) => {
      const source =
        'require "minitest/autorun"\nclass CalcTest < Minitest::Test\n  def test_a = assert_equal(1, 2)\nend\ndescribe("B") { it("holds") { assert true } }\n';
      const { tests } = await results({ ...rakefile, "test/calc_test.rb": source });
      expect(tests.map(({ id, status }) => `${id} ${status}`).sort()).toEqual([
        "test/calc_test.rb > B > holds passed",
        "test/calc_test.rb > CalcTest > test_a failed",
      ]);
    },
  );

  test("an old failure hides no later test behind Rails's --fail-fast", async () => {
    // Rails is not installed, so a reporter of the same name stops the run in the same way.
    const source = `require "minitest/autorun"
module Rails
  class TestUnitReporter < Minitest::StatisticsReporter
    def record(result) = fail_fast? && result.failure && raise(Interrupt)
    private def fail_fast? = true
  end
end
def Minitest.plugin_rails_init(_) = reporter << Rails::TestUnitReporter.new
Minitest.extensions << "rails"
describe("Calc") { it("adds") { flunk }; it("subtracts") { flunk } }
`;
    const { tests, output } = await results({ "test/calc_test.rb": source });
    expect(tests, output).toMatchObject([{ status: "failed" }, { status: "failed" }]);
  });

  test("the experiments run: an old test, a new one without its function, and mutants", async () => {
    const adds = (sum: number) => `it("adds") { expect(Calc.add(6, 3)).to eq(${sum}) }`;
    const { lab, base, change } = await bench({ ...calc(), ...spec(adds(9)) }, { check: "rspec" });
    const tree = change({
      ...calc("  def self.sub(a, b)\n    a - b\n  end\n"),
      ...spec(`${adds(9)}\nit("subtracts") { expect(Calc.sub(6, 3)).to eq(3) }`),
    });
    const tests = [ref("spec/calc_spec.rb", "subtracts")];
    expect(await runNewTests(lab, { base, tree, tests, source: ["lib/calc.rb"] })).toMatchObject({ ran: 1, failed: 1 });
    expect(await runMutants(lab, { base, tree })).toEqual({ outcome: "measured", tried: 1, survived: [] });
    const bent = change({ "lib/calc.rb": calc()["lib/calc.rb"].replace("+", "*"), ...spec(adds(18)) });
    expect(await runOldTests(lab, { base, tree: bent, tests: [ref("spec/calc_spec.rb", "adds")] })).toMatchObject([
      { outcome: "failed" },
    ]);
  });
});

const pom = (name: string, more: string) =>
  `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>${more}</project>`;
const MODULE = `<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>`;
/** With Debian's packages of the plugins and JUnit, Maven downloads nothing. */
const OFFLINE = existsSync("/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin") && {
  ".mvn/maven.config": "--offline\n-Dmaven.repo.local=/usr/share/maven-repo\n",
};
const java = (methods: string, tests: string) => ({
  "pom.xml": pom("all", "<packaging>pom</packaging><modules><module>core</module></modules>"),
  "core/pom.xml": pom("core", MODULE),
  "core/src/main/java/shop/Calc.java": `package shop;\nclass Calc { ${methods} }\n`,
  "core/src/test/java/shop/CalcTest.java": `package shop;\nimport org.junit.*;\npublic class CalcTest { ${tests} }\n`,
  ".gitignore": "target\n",
  ...OFFLINE,
});
const ADDS = "@Test public void adds() { Assert.assertEquals(9, Calc.add(6, 3)); }";

describe.skipIf(!isInstalled("mvn"))("Maven", () => {
  test("a module's tests are read with their files, and the experiments and mutants run", async () => {
    const added = java("static int add(int a, int b) { return a + b; }", ADDS);
    const file = "core/src/test/java/shop/CalcTest.java";
    expect((await results(added)).tests).toMatchObject([{ file, name: "shop.CalcTest > adds", status: "passed" }]);
    const { lab, base, change } = await bench(java("", ""), { check: "mvn -B -fae test" });
    const request = {
      base,
      tree: change(added),
      tests: [ref(file, "adds")],
      source: ["core/src/main/java/shop/Calc.java"],
    };
    expect(await runNewTests(lab, request)).toMatchObject({ ran: 1, failed: 1 });
    expect(await runMutants(lab, request)).toEqual({ outcome: "measured", tried: 1, survived: [] });
  });

  test("an old failure in one module does not hide the tests of a module that depends on it", async () => {
    const core = java("static int add(int a, int b) { return 0; }", ADDS);
    const onCore = "<dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version></dependency>";
    const { outcome, tests } = await results({
      ...core,
      "pom.xml": core["pom.xml"].replace("</modules>", "<module>app</module>$&"),
      "app/pom.xml": pom("app", MODULE.replace("</dependencies>", `${onCore}$&`)),
      "app/src/test/java/AppTest.java": "public class AppTest { @org.junit.Test public void starts() {} }",
    });
    expect([outcome, ...tests.map(({ status }) => status)]).toEqual(["failed", "passed", "failed"]);
  });

  test("a failure whose report is not found is no pass", async () => {
    const files = Object.entries(java("static int add(int a, int b) { return 0; }", ADDS));
    const deep = files.map(([path, text]) => [
      path.replace(/^core/, "a/b/c/core"),
      text.replace("<module>core", "<module>a/b/c/core"),
    ]);
    const { tests, incomplete } = await results(Object.fromEntries(deep));
    expect([tests, incomplete]).toEqual([[], expect.stringContaining("Maven reports failed tests")]);
  });

  test.for(["lint", "types"] as const)("a failed test fails a %s check, whose tests are not read", async (kind) => {
    const dir = project(java("static int add(int a, int b) { return 0; }", ADDS));
    const { outcome, output } = await runCheck(
      { name: kind, command: "mvn -B test", kind },
      { dir, timeoutMs: 250_000 },
    );
    expect([outcome, output]).toEqual(["failed", expect.stringContaining("Failures: 1")]);
  });

  test("code that does not compile is one failure, with the compiler's words", async () => {
    expect((await results(java("", ADDS))).tests).toMatchObject([
      { name: "(outside any test)", message: expect.stringContaining("cannot find symbol") },
    ]);
  });
});

const JUNIT = existsSync("/usr/share/java/junit4.jar")
  ? "dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }"
  : "repositories { mavenCentral() }\ndependencies { testImplementation 'junit:junit:4.13.2' }";

test.skipIf(!isInstalled("gradle"))("Gradle is found, and a module's tests are read with their files", async () => {
  const { "pom.xml": _, "core/pom.xml": __, ...sources } = java("static int add(int a, int b) { return 0; }", ADDS);
  const { tests, output } = await results({
    ...sources,
    "settings.gradle": "include 'core'",
    "core/build.gradle": `plugins { id 'java' }\n${JUNIT}`,
  });
  expect(tests, output).toMatchObject([
    { file: "core/src/test/java/shop/CalcTest.java", name: "shop.CalcTest > adds", status: "failed" },
  ]);
});
