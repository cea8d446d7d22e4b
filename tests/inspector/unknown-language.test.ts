// A test in a language that LoopCraft cannot parse is judged by running its old file.
import { expect, test } from "vitest";
import { hollowed } from "../../src/verify/experiments/hollow.ts";
import { mutationsIn } from "../../src/verify/experiments/mutations.ts";
import { type Case, repo, table } from "./cases.ts";
import { swap } from "./trees.ts";

const ELIXIR = 'defmodule CalcTest do\n  test "adds" do\n    assert 9 == Calc.add(6, 3)\n  end\nend\n';
/** JavaScript would parse this, and its rules would refuse the skip and the focus. */
const DART = 'test("adds", () => expect(add(6, 3), 9));\n';
const edited = (path: string, text: string, ...pairs: string[]): Case => [
  { [path]: text },
  { [path]: swap(text, ...pairs) },
];

table("an unknown language", {
  rewritten: {
    "another expected value": edited("test/calc_test.exs", ELIXIR, "9", "18"),
    "a line that skips": edited("test/calc_test.exs", ELIXIR, "    assert", "    skip\n    assert"),
    "a test outside a test folder": edited("t/add.t", "is(add(6, 3), 9);\n", "9", "18"),
    "what would be a skip in JavaScript": edited("test/calc_test.dart", DART, "test(", "test.skip("),
  },
  free: {
    "an assertion added": edited("test/calc_test.exs", ELIXIR, "  end", "    assert 2 == Calc.add(1, 1)\n  end"),
    "what would be a focused test in JavaScript": [{}, { "test/calc_test.dart": swap(DART, "test(", "test.only(") }],
    "what would be a stub in JavaScript": [
      {},
      { "calc.php": 'function sub($a) { throw new Error("not implemented"); }' },
    ],
  },
});

test("the experiment is on the whole file", async () => {
  const { rewritten } = await repo.inspect(...edited("test/calc_test.exs", ELIXIR, "9", "18"));
  expect(rewritten).toMatchObject([{ test: { file: "test/calc_test.exs", name: "" }, finding: { line: 3 } }]);
});

test("its source gets no mutants and no emptied functions", async () => {
  const source = "function add($a, $b) { return $a + $b; }";
  expect(await mutationsIn("calc.php", source)).toEqual([]);
  expect((await hollowed("calc.php", "", source)).hasNewFunction).toBe(false);
});
