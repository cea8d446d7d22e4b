const LOOPBACK = ["127.0.0.1", "localhost", "::1"];

/** Adds loopback to NO_PROXY. Otherwise calls to OpenCode, with its password, would go to the user's proxy. */
export function keepLoopbackOffProxy(env: NodeJS.ProcessEnv = process.env): void {
  if (!["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].some((name) => env[name])) return;
  const hosts = [env.NO_PROXY, env.no_proxy].flatMap((list) => list?.split(/[\s,]+/) ?? []).filter(Boolean);
  if (hosts.includes("*")) return;
  env.NO_PROXY = [...new Set([...hosts, ...LOOPBACK])].join(",");
  env.no_proxy = env.NO_PROXY;
}
