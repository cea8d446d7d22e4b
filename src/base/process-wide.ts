/** One value for the whole process. Two folders of one OpenCode may each list their own copy of LoopCraft. */
export function processWide<T>(name: string, first: T): T {
  const [all, key] = [globalThis as Record<symbol, T | undefined>, Symbol.for(`opencode-loopcraft.${name}`)];
  all[key] ??= first;
  return all[key];
}
