// Usage: landlock.cjs POLICY PROGRAM [ARGUMENT...]
// Confines this process with Linux's Landlock, and then becomes PROGRAM. It runs under Node, and under OpenCode's Bun.
const { closeSync, constants, openSync, readdirSync } = require("node:fs");

const CREATE_RULESET = 444;
const ADD_RULE = 445;
const RESTRICT_SELF = 446;
const O_PATH = 0o10000000;

const WRITE_FILE = 1 << 1;
const READ_FILE = 1 << 2;
/** The rights to make, remove and move the entries of a folder. */
const CHANGE_FOLDER = 0b11111111110000;
const TRUNCATE = 1 << 14;
const CONNECT_TO_SOCKET = 1 << 16;
const WRITE = WRITE_FILE | CHANGE_FOLDER | TRUNCATE;
const SIGNALS_AND_ABSTRACT_SOCKETS = 0b11;

const PR_CAPBSET_DROP = 24;
const PR_SET_NO_NEW_PRIVS = 38;
/** CAP_SYS_ADMIN and CAP_PERFMON. With either, root could read the environment of a process outside. */
const CAPABILITIES = [21, 38];

/** If this user cannot list the folder, only the names on the way to `beneath` are known. */
function namesIn(folder, beneath) {
  try {
    return readdirSync(folder);
  } catch {
    return [...new Set(beneath.map((path) => path.slice(folder.length).split("/")[0]))];
  }
}

/** Landlock can only allow. So to leave a path out, this allows all that is beside it and beside its parents. */
function pathsExcept(path, excluded) {
  if (excluded.includes(path)) return [];
  const folder = path === "/" ? path : `${path}/`;
  const beneath = excluded.filter((each) => each.startsWith(folder));
  if (beneath.length === 0) return [path];
  return namesIn(folder, beneath).flatMap((name) => pathsExcept(folder + name, beneath));
}

function restrict({ write, sockets, hidden, readOnly }, libc, fail) {
  const syscall = libc.func("long syscall(long, void *, long, long)");
  const onRuleset = libc.func("long syscall(long, long, long, void *, long)");
  const prctl = libc.func("int prctl(int, long, long, long, long)");

  const version = Number(syscall(CREATE_RULESET, null, 0, 1));
  if (version < 0) fail("this kernel has no Landlock, or a container forbids it");
  if (version < 2) fail("this kernel's Landlock is too old. Linux 5.19 is needed");
  const unknown = (version < 3 ? TRUNCATE : 0) | (version < 9 ? CONNECT_TO_SOCKET : 0);
  const handled = (READ_FILE | WRITE | CONNECT_TO_SOCKET) & ~unknown;
  const scoped = version < 6 ? 0 : SIGNALS_AND_ABSTRACT_SOCKETS;
  const attributes = new BigUint64Array([BigInt(handled), 0n, BigInt(scoped)]);
  const ruleset = Number(syscall(CREATE_RULESET, attributes, attributes.byteLength, 0));
  if (ruleset < 0) fail("Landlock made no ruleset");

  // The kernel refuses a folder's rights for a file, and any rule for a pipe. A refused rule allows nothing.
  function allowDescriptor(descriptor, rights) {
    const add = (some) => onRuleset(ADD_RULE, ruleset, 1, new Int32Array([some & handled, 0, descriptor]), 0);
    if (add(rights) < 0) add(rights & ~CHANGE_FOLDER);
  }
  function allow(path, rights) {
    try {
      const descriptor = openSync(path, O_PATH | constants.O_NOFOLLOW);
      allowDescriptor(descriptor, rights);
      closeSync(descriptor);
    } catch {
      // The path does not exist.
    }
  }
  for (const path of pathsExcept("/", hidden)) allow(path, READ_FILE);
  for (const path of write.flatMap((each) => pathsExcept(each, readOnly))) allow(path, WRITE);
  for (const path of sockets) allow(path, CONNECT_TO_SOCKET);
  // If the output goes to a file, `> /dev/stderr` opens that file again.
  for (const descriptor of [1, 2]) allowDescriptor(descriptor, WRITE);

  for (const capability of CAPABILITIES) prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (onRuleset(RESTRICT_SELF, ruleset, 0, null, 0) < 0) fail("Landlock refused the ruleset");
  return version;
}

/** Undoes what Node and Bun do to their process: they ignore two signals, block others, and close the streams at exec. */
function resetProcess(libc) {
  const signal = libc.func("void *signal(int, void *)");
  const fcntl = libc.func("int fcntl(int, int, long)");
  const { SIGPIPE, SIGXFSZ } = require("node:os").constants.signals;
  for (const number of [SIGPIPE, SIGXFSZ]) signal(number, null);
  libc.func("int sigprocmask(int, void *, void *)")(2, new Uint8Array(128), null);
  for (const descriptor of [0, 1, 2]) fcntl(descriptor, 2, 0);
}

try {
  const koffi = require("koffi");
  const libc = koffi.load(null);
  const [policy, program, ...args] = process.argv.slice(2);
  const fail = (why) => {
    throw new Error(`${why} (errno ${koffi.errno()})`);
  };
  const version = restrict(JSON.parse(policy), libc, fail);
  libc.func("int setenv(const char *, const char *, int)")("LOOPCRAFT_LANDLOCK", `${version}`, 1);
  resetProcess(libc);
  libc.func("int execvp(const char *, const char **)")(program, [program, ...args, null]);
  fail(`${program} could not be run`);
} catch (error) {
  console.error(`LoopCraft's sandbox did not start: ${error.message.split("\n")[0]}`);
  process.exit(126);
}
