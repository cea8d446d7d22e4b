// Runners spell a test's name in their own ways, and a tester may give any of those.

const SEPARATOR = / [>›] |::/;
const PARAMETERS = /\[.*\]$/s;

const plain = (text: string): string => text.replace(/ [>›] |::|[./#\s_]+/g, " ").trim();

/** The test's own name, without its file, suites and parameters. */
export const lastPartOf = (title: string): string => (title.split(SEPARATOR).at(-1) ?? "").replace(PARAMETERS, "");

interface Named {
  file?: string;
  name: string;
}

/** Go puts a slash before a subtest's name. */
const partsOf = ({ file, name }: Named): string[] => [
  ...(file ? [file] : []),
  ...name.split(/ [>›] |::|(?<=^Test\S*)\//),
];

/** Whether the title is the last of these parts, or the last few together. */
function endsIn(parts: string[], title: string): boolean {
  const tails = parts.map((_, index) => parts.slice(index).join(" > "));
  return tails.some((tail) => [tail, tail.replace(PARAMETERS, "")].map(plain).includes(plain(title)));
}

/** The tests that a title stands for: one test with all its cases, or else all the tests of a suite. */
export function withTitle<Test extends Named>(tests: Test[], title: string): Test[] {
  const single = tests.filter((test) => endsIn(partsOf(test), title));
  if (single.length > 0) return single;
  return tests.filter((test) => partsOf(test).some((_, end, parts) => endsIn(parts.slice(0, end), title)));
}
