/** One value for the whole process. OpenCode's folders may each load their own copy of LoopCraft's modules. */
export function processWide<T>(name: string, first: T): T {
  const [all, key] = [globalThis as Record<symbol, T | undefined>, Symbol.for(`opencode-loopcraft.${name}`)];
  all[key] ??= first;
  return all[key];
}
