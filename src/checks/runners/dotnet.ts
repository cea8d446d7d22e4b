import { failedToLoad } from "../result.ts";
import type { Runner } from "./runner.ts";

export const dotnet: Runner = {
  findChecks: async ({ has }) =>
    has(/\.(slnx?|[cf]sproj)$/) ? [{ name: "dotnet", command: "dotnet test", kind: "test" }] : [],
  variables: ({ reports }) => ({
    // MSBuild takes a variable for a property, so these reach `dotnet test` in any script.
    VSTestLogger: "trx",
    VSTestResultsDirectory: reports,
    // The build's servers would outlive the check.
    MSBUILDDISABLENODEREUSE: "1",
    UseSharedCompilation: "false",
    DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  }),
  read({ lines }) {
    const errors = new Set(lines.filter((line) => /\(\d+,\d+\): error (CS|FS)\d+: /.test(line)));
    return errors.size > 0 ? [failedToLoad([...errors].join("\n"))] : [];
  },
};
