// The loop as the host uses it. It is loaded only in a project that has a loop, or is about to.
export {
  act,
  agentEnvironment,
  compactionText,
  submitPlan,
  submitReport,
  systemText,
  toolsOffered,
} from "../loop/agent.ts";
export { LoopCommand, parseCommand } from "../loop/command.ts";
export { hasEnded, phaseOf } from "../loop/report/status.ts";
export { describeLoop, execute } from "./execute.ts";
export { Loops } from "./loops.ts";
