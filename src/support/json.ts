/** The object that a text spells in JSON, if it does. */
export function jsonObject(text: string): object | undefined {
  const trimmed = text.trim();
  if (!trimmed.startsWith('{') || !trimmed.endsWith('}')) return undefined;
  try {
    return JSON.parse(trimmed) as object;
  } catch {
    return undefined;
  }
}

/** A message without the code fence or the sentences that a model put around its JSON object. */
export function unwrapped(message: string): string {
  const end = message.lastIndexOf('}') + 1;
  const starts = [message.indexOf('{'), message.lastIndexOf('\n{', end)].filter((start) => start >= 0);
  return starts.map((start) => message.slice(start, end).trim()).find((text) => jsonObject(text)) ?? message;
}
