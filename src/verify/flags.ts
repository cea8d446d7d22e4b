// A fleet's workflows use this file in Temporal's sandbox, so it imports nothing.

interface Place {
  file?: string;
  line?: number;
}

export const placeOf = ({ file, line }: Place): string => (file ? `${file}${line ? `:${line}` : ""}: ` : "");

interface Flagged {
  /** A flag has a `step` if the list is of a whole loop. */
  flags?: (Place & { step?: number; message: string })[];
  caveats: string[];
}

/** The flags become caveats, so that the report still says what was accepted. */
export function withFlagsAccepted<Given extends Flagged>(flagged: Given): Given {
  const accepted = (flagged.flags ?? []).map(
    (flag) => `${flag.step ? `Step ${flag.step}: ` : ""}Accepted by you: ${placeOf(flag)}${flag.message}`,
  );
  return { ...flagged, flags: [], caveats: [...flagged.caveats, ...accepted] };
}
