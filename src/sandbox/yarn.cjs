// Yarn 1 reads ~/.npmrc whatever npm's variables say, and ends if it cannot. This gives it the copy without tokens.
const fs = require("node:fs");
const { LOOPCRAFT_NPMRC: hidden, NPM_CONFIG_USERCONFIG: copy } = process.env;

if (/yarn[^/]*$/.test(process.argv[1] ?? "")) {
  const { readFile } = fs;
  fs.readFile = (path, ...rest) => readFile(path === hidden ? copy : path, ...rest);
}
