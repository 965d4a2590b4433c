/** What a colour means, on a terminal and in the report alike. */
export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'quiet' | 'strong' | 'special';
export type Paint = (tone: Tone, text: string) => string;

const STYLES = {
  good: 'green',
  bad: 'red',
  warn: 'yellow',
  busy: 'cyan',
  quiet: 'dim',
  strong: 'bold',
  special: 'magenta',
} as const;

/** Colours for a terminal that wants them, and bare text for all else. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  if (!stream.isTTY || process.env.NO_COLOR || !stream.hasColors()) return (_tone, text) => text;
  // Loading chalk takes over a millisecond. The bundle does that only here, so a piped run does not pay for it.
  const { Chalk } = require('chalk') as typeof import('chalk');
  // Chalk's own default goes by stdout, whichever stream is written to.
  const chalk = new Chalk({ level: 1 });
  return (tone, text) => chalk[STYLES[tone]](text);
}
