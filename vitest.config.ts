import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["tests/**/*.test.ts"], exclude: ["tests/fixtures/**"], testTimeout: 120_000, maxWorkers: 2 },
});
