import { bun } from "./bun.ts";
import { cargo } from "./cargo.ts";
import { ctest } from "./ctest.ts";
import { dotnet } from "./dotnet.ts";
import { go } from "./go.ts";
import { gradle } from "./gradle.ts";
import { maven } from "./maven.ts";
import { node } from "./node.ts";
import { phpunit } from "./phpunit.ts";
import { pytest } from "./pytest.ts";
import { ruby } from "./ruby.ts";
import type { Runner } from "./runner.ts";
import { taskRunners } from "./task-runners.ts";
import { unittest } from "./unittest.ts";

export const RUNNERS: Runner[] = [
  node,
  go,
  cargo,
  bun,
  pytest,
  unittest,
  maven,
  gradle,
  ruby,
  ctest,
  phpunit,
  dotnet,
  taskRunners,
];
