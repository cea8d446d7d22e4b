import { Problem } from "../base/problem.ts";

const PACKAGES = ["activity", "client", "envconfig", "worker", "workflow"].map((name) => `@temporalio/${name}`);

/** Temporal's SDK is an optional peer dependency. Load code that imports the SDK through this function. */
export async function withSdk<T>(load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (error) {
    if (!/Cannot find (package|module) ['"]@temporalio\//.test((error as Error).message)) throw error;
    throw new Problem(
      `The fleet needs Temporal's SDK. Install it beside LoopCraft, with -g if LoopCraft is installed globally:\nnpm install ${PACKAGES.join(" ")}`,
    );
  }
}
