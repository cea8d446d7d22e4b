// RSpec and minitest. One probe serves both, and writes the same JSON as the runners on Node.

import { dirname } from "node:path";
import type { Check, Folder } from "../../languages/language.ts";
import { probePath, type Runner, withFlags } from "./runner.ts";

const ALL_TESTS = `ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |file| require file }'`;

async function findChecks({ has, hasBelow, text }: Folder): Promise<Check[]> {
  const bundle = has(/^Gemfile$/) ? "bundle exec " : "";
  const checks: Check[] = [];
  if (await hasBelow("spec", /_spec\.rb$/)) checks.push({ name: "rspec", command: `${bundle}rspec`, kind: "test" });
  if (await hasBelow("test", /(_test|(^|\/)(test|spec)_(?!helper)\w+)\.rb$/)) {
    const hasTask = /TestTask|load_tasks|task +:?["']?test\b/.test(await text("Rakefile"));
    checks.push({ name: "minitest", command: bundle + (hasTask ? "rake test" : ALL_TESTS), kind: "test" });
  }
  return checks;
}

export const ruby: Runner = {
  findChecks,
  variables(_, env) {
    const probe = probePath("ruby/loopcraft_probe.rb");
    if (!/\s/.test(probe)) return { RUBYOPT: withFlags(env.RUBYOPT, `-r${probe}`) };
    // RUBYOPT has no quotes. RUBYLIB is only the second choice, since a check may set that itself.
    const RUBYLIB = [env.RUBYLIB, dirname(probe)].filter(Boolean).join(":");
    return { RUBYOPT: withFlags(env.RUBYOPT, "-rloopcraft_probe"), RUBYLIB };
  },
};
