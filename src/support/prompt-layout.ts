import { shortDigest } from './digest.ts';

type Optional = string | false | undefined;

export function paragraphs(...parts: Optional[]): string {
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

export function section(title: string, ...parts: Optional[]): Optional {
  return parts.some(Boolean) && `# ${title}\n\n${paragraphs(...parts).trimEnd()}`;
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** Fences off text that is data. The mark is a digest of the text, so the text cannot close its own fence. */
export function quoted(label: string, text: string): string {
  const mark = shortDigest(text);
  return `<<<${label} ${mark}\n${text.trimEnd()}\n${mark}>>>`;
}
