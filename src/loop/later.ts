import { z } from "zod";
import { Results } from "../verify/evidence.ts";
import { Outcome } from "../verify/requirements/spec.ts";
import { Flag } from "./plan/steps.ts";

/** What the gate found in commits that reached the branch after the loop's end. */
export const LaterVerdict = z.object({
  /** The commit that the loop had ended on, and the branch's tip when it was judged. */
  end: z.string(),
  tip: z.string(),
  commits: z.array(z.object({ id: z.string(), title: z.string() })),
  /** The open flags. */
  flags: z.array(Flag),
  caveats: z.array(z.string()),
  /** The checks' results on `tip`. */
  results: Results,
  /** The tip is a merge of the base that `sync` has made. Only the last two such verdicts are kept. */
  isUpdate: z.boolean().optional(),
  /** What the tester's tests showed on `tip`, if they were run. */
  requirements: z.array(Outcome).optional(),
});
export type LaterVerdict = z.output<typeof LaterVerdict>;
