import { describeList, listLoops } from "../commands/list.ts";
import { findRepository } from "../git/repository.ts";
import { settingsDir } from "../workspace/background.ts";
import type { Options } from "./options.ts";
import { forTerminal } from "./output.ts";

// This command is to be quick, so nothing that it imports may load the code that runs a loop.

export async function list({ dir, json }: Options): Promise<void> {
  const checkout = await findRepository(settingsDir(dir));
  const loops = checkout ? listLoops(checkout) : [];
  console.log(json ? JSON.stringify(loops) : forTerminal(describeList(loops)));
}
