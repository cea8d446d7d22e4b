// Conditions on the operating system, such as `sys.platform == "darwin"`, in any language.
const HERE = process.platform === "darwin" ? /^(darwin|mac|macos|osx|unix|posix)$/ : /^(linux|unix|posix)$/;
const PLATFORM =
  /^(linux|unix|posix|darwin|mac|macos|osx|win|win32|windows|nt|cygwin|(free|open|net)bsd|aix|solaris|sunos|android|ios|plan9|wasm|wasm32|wasi|emscripten|miri|pypy)$/;

export const isThisPlatform = (word: string): boolean => HERE.test(word);

function termHolds(term: string): boolean | undefined {
  // A lone string is the reason for a skip, even if it names a platform.
  if (/^[\s(]*"[^"]*"[\s)]*$/.test(term)) return undefined;
  const words = term
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  if (!words.some((word) => PLATFORM.test(word))) return undefined;
  const negations = term.split("!").length - 1 + words.filter((word) => word === "not").length;
  return words.some(isThisPlatform) !== (negations % 2 === 1);
}

/** `decisive` is the value of one operand that settles the whole: true for "or", false for "and". */
function combined(values: (boolean | undefined)[], decisive: boolean): boolean | undefined {
  if (values.includes(decisive)) return decisive;
  return values.includes(undefined) ? undefined : !decisive;
}

/** Whether a condition is true on this machine. Undefined if it depends on more than the platform. */
export function holdsHere(condition: string): boolean | undefined {
  const alternatives = condition.replace(/ \? .*/s, "").split(/ (?:\|\||or) /);
  const values = alternatives.map((terms) => combined(terms.split(/ (?:&&|and) /).map(termHolds), false));
  return combined(values, true);
}

/** Whether a mark may keep a test from running on this machine. */
export function appliesHere(mark: string): boolean {
  const [, verb, condition = ""] = /^(skip|run) if (.*)/s.exec(mark) ?? [];
  return !verb || holdsHere(condition) !== (verb === "run");
}
