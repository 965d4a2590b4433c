/** The object that a text spells in JSON, if it does. `Shape` is what its writer should have put there: check before use. */
export function jsonObject<Shape extends object = object>(text: string): Shape | undefined {
  const trimmed = text.trim();
  if (!trimmed.startsWith('{') || !trimmed.endsWith('}')) return undefined;
  try {
    return JSON.parse(trimmed) as Shape;
  } catch {
    return undefined;
  }
}

function indented(value: unknown, escaped: RegExp): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, 2).replace(escaped, escape)}\n`;
}

/** JSON as Go prints it, byte for byte, for the formats that fak shares with its Go original. */
export function goJson(value: unknown): string {
  return indented(value, /[<>&\u2028\u2029]/g);
}

/** JSON that also escapes the control characters which it could leave as they are, and which a terminal would obey. */
export function terminalJson(value: unknown): string {
  return indented(value, /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g);
}
