// The order in which the test files start.
import { BaseSequencer, type TestSpecification } from "vitest/node";

/**
 * Slow files come first, so that no core is idle at the end. The two that run two OpenCodes at once stand among files
 * that need none, since more than three OpenCodes at once are too slow.
 */
const FIRST = [
  "cli/package",
  "fleet/workers.host",
  "loop/restore",
  "tickets/landing",
  "fleet/answers",
  "fleet/unpushed",
  "loop/evidence",
  "loop/project-faults",
  "loop/host-faults.host",
  "view/review",
  "loop/owners",
  "loop/corrector",
  "loop/format-1",
  "experiments/experiments",
  "loop/runners",
  "view/actions.host",
  "fleet/hints.host",
  "loop/story.host",
];

const NEEDS_HOST = /\.host\.test\.ts$|\/tests\/opencode\//;

function rankOf({ moduleId }: TestSpecification) {
  const listed = FIRST.findIndex((name) => moduleId.includes(`/tests/${name}.`));
  if (listed >= 0) return listed;
  return NEEDS_HOST.test(moduleId) ? FIRST.length : FIRST.length + 1;
}

export class SlowFirst extends BaseSequencer {
  async sort(files: TestSpecification[]) {
    return (await super.sort(files)).sort((one, other) => rankOf(one) - rankOf(other));
  }
}
