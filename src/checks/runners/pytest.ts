import { endedEarly } from "../result.ts";
import { probePath, type Runner, withFlags } from "./runner.ts";

export const pytest: Runner = {
  variables({ reports, only, wasStopped }, env) {
    const report = `--junitxml=${JSON.stringify(`${reports}/pytest.xml`)} -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0`;
    // The plugin is loaded only where it is needed, since a check that sets PYTHONPATH cannot find it.
    const needsPlugin = wasStopped || only?.some((file) => file.endsWith(".py"));
    return {
      PYTEST_ADDOPTS: withFlags(env.PYTEST_ADDOPTS, needsPlugin ? `-p loopcraft_probe ${report}` : report),
      ...(needsPlugin && { PYTHONPATH: [env.PYTHONPATH, probePath("pytest")].filter(Boolean).join(":") }),
      // Python trusts bytecode by the source's size and second, so a quick edit could go unseen.
      PYTHONDONTWRITEBYTECODE: "1",
    };
  },
  // pytest writes its report as it ends. There is none after `os._exit`, and only a part after `pytest.exit`.
  whyIncomplete({ command, passed, output }, readings) {
    const started = /^=+ test session starts/m.test(output) || /^(\S*\/|.* run |\S+ -m )?pytest\b/.test(command);
    const isSilent = passed && started && readings.length === 0 && !/^=* ?\d+ passed.* in [\d.]+s/m.test(output);
    return isSilent || /^!+ _pytest\.outcomes\.Exit/m.test(output) ? endedEarly("pytest") : undefined;
  },
  // A `-x` on the command line wins over the options in the environment. Only the plugin can switch that off.
  mayHaveStopped: ({ output }) => /^!+ stopping after \d+ failures? !+$/m.test(output),
};
