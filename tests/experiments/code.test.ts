import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { shipped } from "../../src/base/package.ts";
import { hollowed } from "../../src/verify/experiments/hollow.ts";
import { mutationsIn } from "../../src/verify/experiments/mutations.ts";
import { isInstalled, project } from "../checks/projects.ts";

const TYPESCRIPT = `export class A extends Error {
  size: number;
  constructor(size: number | undefined) { super("é"); this.size = size === undefined ? 0 : size; }
  set big(value: number) { this.size = value; }
  async load(): Promise<string> { return "a"; }
}
export const pair = (a: number): { a: number } => ({ a });
`;
const GO = `package a
import "strings"
type T struct{}
func (t *T) Split(s string) ([]string, error) { return strings.Fields(s), nil }
func Named[V any](v V) (out V, ok bool) { return v, true }
func Nothing() {}
`;
const RUST = `#![deny(warnings)]
pub struct T(pub u8);
impl T { pub fn new(a: u8) -> Self { T(a) } }
pub fn parse(s: &str) -> Result<u8, String> { s.parse().map_err(|_| s.to_string()) }
pub const fn one() -> u8 { 1 }
pub fn all() -> impl Iterator<Item = u8> { 0..3 }
`;

it.for([
  ["a.ts", TYPESCRIPT, [shipped("node_modules/.bin/tsc"), "--noEmit", "--strict", "--noUnusedParameters"], 4],
  ["a.go", GO, ["go", "build"], 3],
  ["a.rs", RUST, ["rustc", "--crate-type=lib", "--emit=metadata"], 4],
] as const)(
  "empties every function of %s, and it still compiles",
  async ([file, text, [program, ...args], count], { skip }) => {
    skip(!program.includes("/") && !isInstalled(program), `${program} is not on the PATH`);
    const { emptied } = await hollowed(file, "", text);
    expect(emptied.match(/if true|true as boolean/g)).toHaveLength(count);
    execFileSync(program, [...args, file], { cwd: project({ [file]: emptied }), stdio: "inherit" });
  },
);

it("puts a changed method back, and empties a new one", async () => {
  const before = "class A:\n    def f(self):\n        return 1\n";
  const { restored } = await hollowed(
    "a.py",
    before,
    `${before.replace("1", "2")}    def g(self):\n        return 3\n`,
  );
  expect(restored).toBe(`${before}    def g(self):\n        pass\n`);
});

it.each([
  [
    "a.ts",
    "type A = 1 | true;\nconsole.log(a + b);\nthrow new Error(a + b);\nlet c = a * b;\nif (c) save();\n",
    [4, 5, 5],
  ],
  ["a.py", 'print(a + b)\nif a is not None:\n    save()\nif __name__ == "__main__":\n    main()\n', [2, 3]],
  ["a.go", "package a\nfunc f() bool {\n\tb := make([]int, n+1)\n\tn += 2\n\treturn true\n}\n", [4, 5]],
  ["a.rs", "fn f() -> u8 {\n  if let Some(a) = b { return a - c; }\n  7\n}\n#[test]\nfn t() { g(1 + 2); }\n", [2, 3]],
])("mutates what %s does, and not its types, logs or tests", async (file, text, lines) => {
  expect((await mutationsIn(file, text)).map(({ line }) => line).sort()).toEqual(lines);
});
