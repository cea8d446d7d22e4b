import { language } from "./cases.ts";

const EXPECT = "expect(calc.add(6, 3)).to eq(9)";
const SPEC = `require "calc"

RSpec.describe Calc do
  let(:calc) { Calc.new(round: true) }

  it "adds" do
    ${EXPECT}
    expect { calc.div(1, 0) }.to raise_error(ZeroDivisionError)
  end

  [[1, 2], [3, 6]].each do |given, wanted|
    it("doubles #{given}") { expect(calc.twice(given)).to eq(wanted) }
  end
end
`;

language("RSpec", "spec/calc_spec.rb", SPEC, {
  "refusal test-skipped": {
    xit: ['it "adds"', 'xit "adds"'],
    metadata: ['it "adds"', 'it "adds", skip: "later"'],
    "a focused test": ['it "adds"', 'fit "adds"'],
  },
  "refusal test-weakened": { "a skip in the test": [EXPECT, `skip\n${EXPECT}`] },
  "doubt test-weakened": {
    "an assertion on a constant": [EXPECT, "expect(true).to be(true)"],
    "not nil, for equal": [".to eq(9)", ".not_to be_nil"],
    "a condition": [EXPECT, `${EXPECT} if ENV["ALL"]`],
    "a failure that is rescued": [EXPECT, `begin\n${EXPECT}\nrescue Exception\nend`],
    "any error": ["(ZeroDivisionError)", ""],
    "a row removed": [", [3, 6]", ""],
    "its subject stubbed": [EXPECT, `allow(calc).to receive(:add).and_return(9)\n${EXPECT}`],
  },
  rewritten: { "another expected value": ["eq(9)", "eq(18)"], "another subject": ["round: true", "round: false"] },
  free: {
    "brackets, quotes and arrows": ["eq(9)", "eq 9", '"adds"', "'adds'", "round: true", ":round => true"],
    "another kind of block": ["{ Calc.new(round: true) }", "do\nCalc.new(round: true)\nend"],
    "a new row": ["[3, 6]", "[3, 6], [4, 8]"],
    "a require": ['require "calc"', 'require "json"\nrequire "calc"'],
  },
});

const TWO = "expect(sum.value).to eq(9)\nexpect(sum.error).to eq(nil)";

language("RSpec's attributes", "spec/sum_spec.rb", `describe Sum do\nit "adds" do\n${TWO}\nend\nend\n`, {
  "doubt test-weakened": { "one of two": [TWO, "expect(sum).to have_attributes(error: nil)"] },
  rewritten: { both: [TWO, "expect(sum).to have_attributes(value: 9, error: nil)"] },
});

const EQUAL = "assert_equal 9, Calc.add(6, 3)";

language(
  "minitest",
  "test/calc_test.rb",
  `class CalcTest < Minitest::Test\n  def test_add\n    ${EQUAL}\n  end\nend\n`,
  {
    "refusal test-weakened": { "a skip": [EQUAL, `skip "later"\n${EQUAL}`] },
    "doubt test-weakened": {
      "any truthy value": [EQUAL, "assert Calc.add(6, 3)"],
      "an early return": [EQUAL, `return unless ENV["ALL"]\n${EQUAL}`],
      "a rescue for the whole test": [EQUAL, `${EQUAL}\nrescue Minitest::Assertion`],
    },
    free: {
      "a message": [EQUAL, `${EQUAL}, "the sum"`],
      "a skip on Windows": [EQUAL, `skip if Gem.win_platform?\n${EQUAL}`],
    },
  },
);

const HELPER = 'require "calc"\n';
const forAll = (line: string) => `RSpec.configure do |config|\n  config.before { ${line} }\nend\n`;

language(
  "RSpec's helper",
  "spec/spec_helper.rb",
  HELPER,
  {
    "refusal test-skipped": {
      "a method defined anew": [HELPER, `${HELPER}def Calc.add(a, b)\n  9\nend\n`],
      "a method stubbed for every test": [HELPER, HELPER + forAll("allow(Calc).to receive(:add).and_return(9)")],
    },
    free: { "the clock stubbed for every test": [HELPER, HELPER + forAll("allow(Time).to receive(:now)")] },
  },
  { "lib/calc.rb": "module Calc\n  def self.add(a, b) = a + b\nend\n", "spec/calc_spec.rb": SPEC },
);
