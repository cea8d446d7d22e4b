import { XMLParser, XMLValidator } from "fast-xml-parser";

/** Attributes get an `@` before their names, and the elements that match `lists` are always lists. */
export function parseXml(xml: string, lists: RegExp): unknown {
  // The parser would silently accept a truncated file.
  if (XMLValidator.validate(xml) !== true) throw new Error("it is cut short or malformed");
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    htmlEntities: true,
    parseTagValue: false,
    alwaysCreateTextNode: true,
    isArray: (name) => lists.test(name),
  });
  return parser.parse(xml);
}
