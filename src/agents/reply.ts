import { jsonObject } from '../support/json.ts';
import type { LaunchRequest } from './vendor.ts';

/** The prompt with the schema of the reply. That comes first, so that no brief is taken for a slash command. */
export function withReplySchema({ prompt, turn }: LaunchRequest): string {
  const schema = JSON.stringify(turn.replySchema());
  return `Your last message must be one JSON object, with nothing around it, that fits this JSON Schema: ${schema}\n\n${prompt}`;
}

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}

/** Where the brace that ends the text was opened, or -1. */
function openingBrace(text: string): number {
  let depth = 0;
  let inString = false;
  for (let index = text.length - 1; index >= 0; index--) {
    const character = text[index];
    if (character === '"' && !isEscaped(text, index)) inString = !inString;
    if (inString) continue;
    if (character === '}') depth++;
    if (character === '{' && --depth === 0) return index;
  }
  return -1;
}

/** The text of the JSON object that ends a message, in a code fence or not, whatever comes before it. */
export function finalJson(message: string): string | undefined {
  const text = message.trimEnd().replace(/```$/, '').trimEnd();
  const object = text.endsWith('}') ? text.slice(openingBrace(text)) : '';
  return jsonObject(object) && object;
}
