import { expect, test } from "vitest";
import { isInstalled } from "../checks/projects.ts";
import { call, done, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { blocked, HALF, QUOTIENT, statusesIn, storyWith, submit, TICKET, ZERO } from "./division.ts";

const begin = useDirect();

// In each, the work leaves zero out, and the tests do not load before it.
const SAMPLES = [
  {
    needs: "pytest",
    files: {
      "pytest.ini": "[pytest]\npythonpath = .\n",
      "calc.py": "ONE = 1\n",
      "test_one.py": "def test_one():\n    assert 1\n",
    },
    work: write("calc.py", "ONE = 1\n\n\ndef divide(a, b):\n    return a / b\n"),
    path: "test_goal.py",
    content: `import pytest
from calc import divide

class TestGoal:
    def test_quotient(self):
        assert divide(8, 2) == 4, "UNSEEN"

    @pytest.mark.parametrize("a", [0, 1])
    def test_zero(self, a):
        with pytest.raises(ValueError):
            divide(a, 0)
`,
    command: "pytest test_goal.py",
    titles: ["test_quotient", "TestGoal::test_zero"],
  },
  {
    needs: "go",
    files: { "go.mod": "module calc\n\ngo 1.21\n", "calc.go": "package calc\n" },
    work: write("calc.go", "package calc\n\nfunc Divide(a, b float64) float64 { return a / b }\n"),
    path: "goal_test.go",
    content: `package calc

import "testing"

func TestGoalQuotient(t *testing.T) {
	if Divide(8, 2) != 4 {
		t.Fatal("UNSEEN")
	}
}

func TestGoalZero(t *testing.T) {
	defer func() { recover() }()
	Divide(1, 0)
	t.Error("no panic")
}
`,
    command: "go test -run TestGoal .",
    titles: ["TestGoalQuotient", "TestGoalZero"],
  },
];

test.for(SAMPLES)("with $needs, each requirement gets its own verdict", async (sample, { skip }) => {
  const { needs, files, work, path, content, command, titles } = sample;
  skip(!isInstalled(needs), `${needs} is not on the PATH`);
  const requirements = [QUOTIENT, ZERO].map((each, index) => ({ ...each, tests: [titles[index]] }));
  const rig = await begin(
    storyWith({
      files,
      config: { onDoubt: "flag" },
      testing: () => [call("loop_spec", { requirements, files: [{ path, content }], command })],
      work: ({ step }) => (step === 1 ? [work, done()] : blocked("No.")),
    }),
  );
  await rig.plan(TICKET);
  expect(statusesIn(await rig.goOn("approve"))).toEqual(["met", "unmet"]);
  const { user } = rig.turns.find(({ step }) => step === 2);
  expect([user.includes(`<test path="${path}">`), user.includes("UNSEEN")]).toEqual([true, false]);
});

test("a project that begins in an empty folder is tested too", async () => {
  const manifest = write("package.json", '{ "type": "module", "scripts": { "test": "node --test" } }\n');
  const rig = await begin(
    storyWith({
      files: {},
      before: ({ git }) => void git("update-ref", "-d", "HEAD"),
      plan: [{ title: "Add divide", check: "node --test" }],
      config: { onDoubt: "flag" },
      testing: () => [submit()],
      work: ({ step }) => (step === 1 ? [manifest, ...HALF] : blocked("No.")),
    }),
  );
  await rig.plan(TICKET);
  expect(statusesIn(await rig.goOn("approve"))).toEqual(["met", "unmet"]);
});
