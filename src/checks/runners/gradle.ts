import { failedToLoad } from "../result.ts";
import type { Runner } from "./runner.ts";

const BUILD_FILE = /^(build|settings)\.gradle(\.kts)?$/;

export const gradle: Runner = {
  async findChecks({ has }) {
    // Gradle would pass over tests that it takes to be up to date, or has in its cache.
    const command = `${has(/^gradlew$/) ? "./gradlew" : "gradle"} --no-daemon --no-build-cache --continue cleanTest test`;
    return has(BUILD_FILE) && !has(/^pom\.xml$/) ? [{ name: "gradle", command, kind: "test" }] : [];
  },
  modules: { manifest: BUILD_FILE, reports: ["build/test-results"] },
  read({ lines }) {
    if (!lines.some((line) => /^> Task \S*:compile\w*Java FAILED/.test(line))) return [];
    const message = lines.filter((line) => /\.java:\d+: error: /.test(line)).join("\n");
    return [failedToLoad(message)];
  },
};
