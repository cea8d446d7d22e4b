// Runs and lands a ticket. It is suspended in the state that its second argument names, or by a command that runs SUSPEND.
import { execSync } from "node:child_process";
import { projectAt } from "../rig/world.ts";
import { ticketsIn } from "./rig.ts";

const [dir, sleepsIn] = process.argv.slice(2);
process.env.SUSPEND = `kill -STOP ${process.pid}; touch ${dir}/../asleep`;
const reach = (state: string) => state === sleepsIn && execSync(process.env.SUSPEND);
const { give } = await ticketsIn(projectAt(dir, { PATH: process.env.PATH, HOME: process.env.HOME }));
await give("a", "run", { land: true, onChange: ({ state }) => reach(state) }).catch(({ message }) =>
  console.log(message),
);
process.exit(0);
