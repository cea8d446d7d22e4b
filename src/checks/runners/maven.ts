import { failedToLoad, hasFailed } from "../result.ts";
import { type Runner, withFlags } from "./runner.ts";

const HAS_FAILURES = /^\[ERROR\] (Tests run: |There (are|were) test failures|The forked VM terminated)/;

export const maven: Runner = {
  async findChecks({ has }) {
    const command = `${has(/^mvnw$/) ? "./mvnw" : "mvn"} -B -fae test`;
    return has(/^pom\.xml$/) ? [{ name: "maven", command, kind: "test" }] : [];
  },
  // An old failure in one module would hide the tests of every module that depends on it. With this flag Maven exits
  // with 0 after a failed test, so it is given only if the test results will be read.
  variables: ({ readsTests }, env) =>
    readsTests ? { MAVEN_OPTS: withFlags(env.MAVEN_OPTS, "-Dmaven.test.failure.ignore=true") } : {},
  modules: { manifest: /^pom\.xml$/, reports: ["target/surefire-reports", "target/failsafe-reports"] },
  read({ lines }) {
    const start = lines.findIndex((line) => line.startsWith("[ERROR] COMPILATION ERROR"));
    if (start < 0) return [];
    const errors = new Set(lines.slice(start).filter((line) => /^\[ERROR\] \S+:\[|^ {2}\w+:/.test(line)));
    return [failedToLoad([...errors].join("\n"))];
  },
  // Maven is told to exit with 0 after a failed test, so a failure whose report is not found would count as a pass.
  whyIncomplete({ lines }, readings) {
    const isRead = readings.some(({ tests }) => tests.some(hasFailed));
    const isUnread = !isRead && lines.some((line) => HAS_FAILURES.test(line));
    return isUnread ? "Maven reports failed tests, and their reports were not found" : undefined;
  },
};
