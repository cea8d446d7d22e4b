import { existsSync } from "node:fs";
import { join } from "node:path";
import { probePath, type Runner } from "./runner.ts";

export const phpunit: Runner = {
  async findChecks({ has, text }) {
    if (!has(/^phpunit(\.dist)?\.xml(\.dist)?$/)) return [];
    const manifest = await text("composer.json");
    const installed = manifest.includes('"pestphp/pest"') ? "vendor/bin/pest" : "vendor/bin/phpunit";
    return [{ name: "phpunit", command: /phpunit|pestphp/.test(manifest) ? installed : "phpunit", kind: "test" }];
  },
  setup: {
    manifests: ["composer.{json,lock}"],
    install: (dir) => (existsSync(join(dir, "composer.lock")) ? "composer install --no-interaction" : undefined),
  },
  // PHP reads the folder's ini file, which loads the probe. An empty entry stands for PHP's own folder.
  variables: ({ wasStopped }, env) => ({
    PHP_INI_SCAN_DIR: `${env.PHP_INI_SCAN_DIR ?? ""}:${probePath("php")}`,
    LOOPCRAFT_PHP_PROBE: probePath("php/probe.php"),
    LOOPCRAFT_WAS_STOPPED: wasStopped ? "1" : undefined,
  }),
  // After the last test, the line of progress ends in "(100%)". Other formats of output have no such line.
  mayHaveStopped: ({ output, tests }) =>
    /^PHPUnit \d/m.test(output) && !output.includes("(100%)") && tests?.at(-1)?.status === "failed",
};
