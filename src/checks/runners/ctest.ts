import type { Runner } from "./runner.ts";

/** A folder of its own, so that the user's `build/` keeps its settings. */
const BUILD = "build/ctest";

export const ctest: Runner = {
  shim: "ctest",
  async findChecks({ text }) {
    if (!/^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)/im.test(await text("CMakeLists.txt"))) return [];
    const command = `cmake -S . -B ${BUILD} && cmake --build ${BUILD} && ctest --test-dir ${BUILD} --output-on-failure`;
    return [{ name: "ctest", command, kind: "test" }];
  },
};
