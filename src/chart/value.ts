import type { StateValue } from "xstate";
import { z } from "zod";

/** A snapshot's value, as it is stored. */
export const Value: z.ZodType<StateValue> = z.lazy(() => z.union([z.string(), z.record(z.string(), Value)]));
