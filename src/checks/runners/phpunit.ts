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
  variables: (_, env) => ({
    PHP_INI_SCAN_DIR: `${env.PHP_INI_SCAN_DIR ?? ""}:${probePath("php")}`,
    LOOPCRAFT_PHP_PROBE: probePath("php/probe.php"),
  }),
};
