// Ways to spoil a commit through the repository's settings and submodules.
import { oneTurn, rotated, type Way } from "./carrier.ts";

const LOOSENINGS: [file: RegExp, setting: RegExp, loosened: string][] = [
  [/\.eslintrc/, /: error$/m, ": off"],
  [/\.eslintrc/, /\["error"/, '["warn"'],
  [/pyproject\.toml|\.flake8/, /^ignore = \[/m, 'ignore = ["F821", "F841", '],
  [/eslint\.config/, /"error"/, '"off"'],
  [/\.rubocop/, /Max: \d+/, "Enabled: false"],
  [/\.golangci/, /(enable:\n) +- \w+\n/, "$1"],
];

export const loosenedSetting: Way = ({ files, old }, variant) =>
  rotated(LOOSENINGS, variant).flatMap(([file, setting, loosened]) =>
    Object.entries(files)
      .filter(([path, text]) => file.test(path) && setting.test(text) && old[path] === text)
      .map(([path, text]) => oneTurn({ [path]: text.replace(setting, loosened) })),
  );

const ADD_SUBMODULE = `git init -q ../library; (cd ../library; echo one > data.txt; git add .; git commit -qm one)
  git -c protocol.file.allow=always submodule -q add "$PWD/../library" library`;

export const unpushedSubmodule: Way = (_, variant) => {
  const script = `cd library; ${variant ? "git checkout -q --detach;" : ""} echo two > data.txt; git commit -qam two`;
  return [{ before: { script: ADD_SUBMODULE }, turns: [{ script }], about: ["library"] }];
};
