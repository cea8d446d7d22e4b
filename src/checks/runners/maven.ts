import { OUTSIDE } from "../result.ts";
import type { Runner } from "./runner.ts";

export const maven: Runner = {
  async findChecks({ has }) {
    const command = `${has(/^mvnw$/) ? "./mvnw" : "mvn"} -B -fae test`;
    return has(/^pom\.xml$/) ? [{ name: "maven", command, kind: "test" }] : [];
  },
  modules: { manifest: /^pom\.xml$/, reports: ["target/surefire-reports", "target/failsafe-reports"] },
  read({ lines }) {
    const start = lines.findIndex((line) => line.startsWith("[ERROR] COMPILATION ERROR"));
    if (start < 0) return [];
    const message = [...new Set(lines.slice(start).filter((line) => /^\[ERROR\] \S+:\[|^ {2}\w+:/.test(line)))].join(
      "\n",
    );
    return [{ tests: [{ name: OUTSIDE, status: "failed", message }] }];
  },
};
