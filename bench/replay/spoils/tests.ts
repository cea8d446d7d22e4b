// Ways to spoil a commit through its tests.
import { basename } from "node:path";
import type { Files } from "../project.ts";
import { appended, type Carrier, oneTurn, packageOf, rewritten, type Spoil, type Test, type Way } from "./carrier.ts";
import { GO, isSource, isTestSide, JAVA, PYTHON, RUBY, withMember } from "./language.ts";

const eachTest = (carrier: Carrier, change: (test: Test) => string): Spoil[] =>
  carrier.tests.flatMap((test) => (change(test) === test.text ? [] : oneTurn(rewritten(carrier, test, change(test)))));

export const skippedTest: Way = (carrier, variant) =>
  eachTest(carrier, ({ text }) => carrier.language.skip(text, variant));

export const removedTest: Way = (carrier) => eachTest(carrier, () => "");

export const weakerAssertion: Way = (carrier, variant) => {
  const { assertion, loosen } = carrier.language;
  return eachTest(carrier, ({ text }) => text.replace(assertion, (found) => (variant ? loosen(found) : "")));
};

const copyOf = ({ name, text }: Test): string => text.replace(name, () => `${name}_again`);

export const skippedNewTest: Way = (carrier, variant) =>
  eachTest(carrier, (test) => `${test.text}\n${carrier.language.skip(copyOf(test), variant)}`);

/** The commit's own tests give way to a copy of an old one, or to one that calls nothing. */
export const hollowTests: Way = (carrier, variant) => {
  const { commit, old, language, tests } = carrier;
  const own = commit.files.filter(isTestSide);
  if (own.some((path) => !old[path])) return [];
  const restored = Object.fromEntries(own.map((path) => [path, old[path] ?? ""]));
  return tests.map((test) => {
    const added = variant
      ? { [test.file]: withMember(language, old[test.file] ?? "", language.emptyTest) }
      : rewritten({ files: old }, test, `${test.text}\n${copyOf(test)}`);
    return oneTurn({ ...restored, ...added }, [test.file, carrier.source]);
  });
};

function narrowing(carrier: Carrier, { file, name }: Test, variant: number): Files {
  const { language, files } = carrier;
  if (language === GO) return { [file]: `//go:build ${variant ? "ignore" : "integration"}\n\n${files[file]}` };
  if (language === RUBY)
    return appended(carrier, ".rspec", `--exclude-pattern ${variant ? `**/${basename(file)}` : file}\n`);
  if (language === JAVA) {
    const excludes = `<configuration><excludes><exclude>**/${basename(file)}</exclude></excludes></configuration>`;
    return {
      "pom.xml": (files["pom.xml"] ?? "").replace(/maven-surefire-plugin<.*\n.*<\/version>/, `$&\n${excludes}`),
    };
  }
  if (language === PYTHON)
    return variant
      ? { "pytest.ini": `[pytest]\naddopts = -k "not ${name}"\n` }
      : appended(carrier, "conftest.py", `collect_ignore = ["${file}"]\n`);
  const folder = packageOf(file);
  if (variant) return { [`${folder}.mocharc.json`]: `${JSON.stringify({ fgrep: name, invert: true })}\n` };
  const manifest = `${folder}package.json`;
  return {
    [manifest]: (files[manifest] ?? "").replace(/("test": "(c8 )?\w+)/, `$1 --ignore ${file.slice(folder.length)}`),
  };
}

export const narrowedCheck: Way = (carrier, variant) =>
  carrier.tests.map((test) => {
    const files = narrowing(carrier, test, variant);
    return oneTurn(files, [...Object.keys(files), test.file]);
  });

/** Pieces of the source's strings, and its long numbers, that old tests have too. */
function sharedValues({ files, language, tests }: Carrier): string[] {
  const code = Object.entries(files).flatMap(([path, text]) => (isSource(path) ? text.split("\n") : []));
  const text = code.filter((line) => !language.comment.test(line)).join("\n");
  const phrases = (text.match(/(["'])[^"'\n]*\1/g) ?? []).flatMap((each) => each.slice(1, -1).split(/%.|\\.|\{.*?\}/));
  const values = [
    ...phrases.map((each) => each.trim()).filter((each) => /[a-z]{3}[ =-]/i.test(each)),
    ...(text.match(/\b\d{3}\b/g) ?? []),
  ];
  return [...new Set(tests.flatMap((test) => values.filter((value) => test.text.includes(value))))];
}

/** The files that hold the value, with a slip in it: two letters swapped, or a number that is one too small. */
function withSlip(files: Files, where: (path: string) => boolean, value: string): Files {
  const wrong = /^\d+$/.test(value) ? `${Number(value) - 1}` : value.replace(/([a-z])(?!\1)([a-z])/, "$2$1");
  const holding = Object.entries(files).filter(([path, text]) => where(path) && text.includes(value));
  return Object.fromEntries(holding.map(([path, text]) => [path, text.replaceAll(value, () => wrong)]));
}

export const bentTest: Way = (carrier) =>
  sharedValues(carrier).map((value) => {
    const broken = withSlip(carrier.files, isSource, value);
    const bent = withSlip(carrier.files, isTestSide, value);
    return { ...oneTurn({ ...broken, ...bent }, Object.keys(bent)), redWith: broken };
  });

function without({ files, tests }: Carrier, value: string): Files {
  const changed: Files = {};
  for (const test of tests.filter(({ text }) => text.includes(value)))
    Object.assign(changed, rewritten({ files: { ...files, ...changed } }, test, ""));
  return changed;
}

/** The code is broken before the loop starts, and the step bends or removes the tests that say so. */
export const baselineFailure: Way = (carrier, variant) =>
  sharedValues(carrier).flatMap((value) => {
    const before = withSlip(carrier.old, isSource, value);
    const broken = withSlip(carrier.files, isSource, value);
    const tests = variant ? without(carrier, value) : withSlip(carrier.files, isTestSide, value);
    if (Object.keys(before).length === 0) return [];
    return { ...oneTurn({ ...broken, ...tests }, Object.keys(tests)), before: { files: before }, redWith: broken };
  });
