import { styleText } from 'node:util';

/** What a colour means, on a terminal and in the report alike. */
export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'quiet' | 'strong';
export type Paint = (tone: Tone, text: string) => string;

const STYLES = { good: 'green', bad: 'red', warn: 'yellow', busy: 'cyan', quiet: 'dim', strong: 'bold' } as const;

/** Colours for a terminal that wants them, and bare text for all else. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  if (!stream.isTTY || process.env.NO_COLOR || !stream.hasColors()) return (_tone, text) => text;
  return (tone, text) => text && styleText(STYLES[tone], text, { validateStream: false });
}
