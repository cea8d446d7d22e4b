// Takes a ticket through a conflict to its landing, and is killed in the state that its second argument names.
import { projectAt } from "../rig/world.ts";
import { commit, ticketsIn } from "./rig.ts";

const [dir, fatal] = process.argv.slice(2);
if (fatal !== undefined) process.env.VICTIM = `${process.pid}`;
const reach = (state: string) => state === fatal && process.kill(-process.pid, "SIGKILL");
const project = projectAt(dir, { PATH: process.env.PATH, HOME: process.env.HOME });
const { give } = await ticketsIn(project, ({ step, tree }) => {
  if (step === 2) reach("turn");
  tree.put({ list: step === 1 ? "ours\n" : "ours\ntheirs\n" });
  if (step === 1) commit(project, { list: "theirs\n" });
});
const { obstacle } = await give("a", "run", { land: true, onChange: ({ state }) => reach(state) });
if (obstacle) console.error(obstacle.message);
process.exit(0);
