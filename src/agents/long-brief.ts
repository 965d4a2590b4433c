import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Mount } from '../sandbox/contract.ts';
import { shortDigest } from '../support/digest.ts';
import { privateDirectory } from '../support/files.ts';
import { grouped } from '../support/text.ts';
import type { TurnRequest } from './contract.ts';

const MOUNTED_AT = '/run/fak-brief';
/** How many characters of each end of a shortened brief are kept. */
const KEPT = 16_000;
/** A reviewer's brief ends with up to 200,000 characters of diff, and it must see them all. */
const KEPT_FOR_REVIEW = 250_000;

/** A long brief as a file that the agent's commands can read, for when it does not fit in a prompt. */
export interface BriefFile {
  mount: Mount;
  /** The brief without its middle, and with the way to read that. */
  shortened: string;
  remove(): void;
}

/** Every turn of an agent gets the file at the same path, so that a repair can look at it again. */
export function writeLongBrief(
  brief: string,
  { caller, logPath }: TurnRequest,
  canMount: boolean,
): BriefFile | undefined {
  const keptAtEnd = caller.role === 'reviewer' ? KEPT_FOR_REVIEW : KEPT;
  if (brief.length < 2 * KEPT + keptAtEnd) return undefined;
  const source = privateDirectory(dirname(logPath), `.brief-${shortDigest(caller.assignment ?? logPath)}`);
  const target = canMount ? MOUNTED_AT : source;
  writeFileSync(join(source, 'brief.md'), brief);
  const omitted = grouped(brief.length - KEPT - keptAtEnd);
  const note = `[This message is too long for you, so fak left out ${omitted} characters here. They are part of your task. The whole text is in ${join(target, 'brief.md')}: go through it with shell commands before you start.]`;
  return {
    mount: { kind: 'bind', source, target, writable: false },
    shortened: [brief.slice(0, KEPT), note, brief.slice(-keptAtEnd)].join('\n\n'),
    remove: () => rmSync(source, { recursive: true, force: true }),
  };
}
