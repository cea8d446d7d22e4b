import { endedEarly } from "../result.ts";
import { type Runner, withFlags } from "./runner.ts";

const LAST_LINE = /^Ran \d+ tests? across|No tests found|0 test files|did not match any/m;

export const bun: Runner = {
  shim: "bun",
  variables: ({ reports }, env) => ({
    BUN_OPTIONS: withFlags(env.BUN_OPTIONS, `--reporter=junit --reporter-outfile=${reports}/bun.xml`),
  }),
  // Bun writes no report when a test exits the process.
  whyIncomplete({ lines }) {
    const [, ...runs] = lines.join("\n").split(/^bun test v.*/m);
    return runs.every((run) => LAST_LINE.test(run)) ? undefined : endedEarly("Bun");
  },
};
