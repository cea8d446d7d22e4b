/** A value that all copies of LoopCraft in this process share. Each folder of an OpenCode may load its own copy. */
export function processWide<T>(name: string, first: T): T {
  const all = globalThis as Record<symbol, T | undefined>;
  const key = Symbol.for(`opencode-loopcraft.${name}`);
  all[key] ??= first;
  return all[key];
}
