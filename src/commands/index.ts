// What the OpenCode plugin needs of a loop. The plugin loads this only in a project that has a loop or starts one.
export {
  act,
  agentEnvironment,
  compactionText,
  submitPlan,
  submitReport,
  systemText,
  toolsOffered,
} from "../loop/agent.ts";
export { noteOnCommand, restoreFiles, shellPrefix, stopServers } from "../loop/agent-sandbox.ts";
export { LoopCommand, parseCommand } from "../loop/command.ts";
export { hasEnded, phaseOf } from "../loop/report/status.ts";
export { submitSpec } from "../loop/requirements/tool.ts";
export { requireRevisable, typedRevision } from "../loop/revision.ts";
export { ROLES } from "../loop/roles.ts";
export { describeLoop, execute } from "./execute.ts";
export { Loops } from "./loops.ts";
