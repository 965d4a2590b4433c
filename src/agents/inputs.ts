import { join } from 'node:path';
import type { Mount } from '../sandbox/contract.ts';
import { realPaths } from '../sandbox/hidden.ts';
import { paragraphs } from '../support/prompt-layout.ts';
import { type Attachment, attachmentMounts, attachmentsPart } from './attachments.ts';
import type { TurnRequest } from './contract.ts';
import { instructionParts } from './instructions/brief.ts';
import type { Instructions } from './instructions/contract.ts';

const COPIES_MOUNTED_AT = '/run/fak-files';

type Turn = Omit<TurnRequest, 'slot'>;

/** What an agent is given beside its brief. */
export interface TurnInputs {
  instructions?: Instructions;
  attachments: Attachment[];
  /** The directory with the copies of attachments and of ignored skills, if there are any. */
  copies?: string;
}

/** The turn with its inputs put in place: their text around a new thread's prompt, and their files in the sandbox. */
export function withInputs(turn: Turn, inputs: TurnInputs, canMount: boolean): Turn {
  const { instructions = { files: [], skills: [] }, attachments, copies } = inputs;
  const seenAt = canMount || copies === undefined ? COPIES_MOUNTED_AT : copies;
  const mounts: Mount[] = copies ? [{ kind: 'bind', source: copies, target: seenAt, writable: false }] : [];
  if (copies && canMount) mounts.push(...attachmentMounts(attachments, copies, turn.place));

  // What the agent loads by itself may have changed since the launch, or be a link to a hidden file. So it is hidden
  // from the agent where that can be done, and elsewhere left to the agent.
  const hidden = canMount ? realPaths(instructions.files.flatMap(({ loadedFrom = [] }) => loadedFrom)) : [];
  const files = instructions.files.filter(({ text, loadedFrom }) => text && (canMount || !loadedFrom));
  const partsFor = (lease: string[] = []) => instructionParts({ ...instructions, files }, lease, seenAt);
  const { shared, own } = partsFor(turn.lease);
  const attached = attachmentsPart(attachments, seenAt);
  const whole = (brief: string): string =>
    shared || attached || own ? paragraphs(shared, attached, brief.trimEnd(), own) : brief;

  const { place, prompt, thread } = turn;
  // The lead held the whole repository, so its thread has all these files, unless there were too many.
  const lacksOwn = thread?.afterLead ? partsFor().onlyNamesSome : thread?.switched;
  return {
    ...turn,
    ...(lacksOwn && own && { prompt: paragraphs(prompt.trimEnd(), own) }),
    ...(thread ? { thread: { ...thread, promptAfresh: whole(thread.promptAfresh) } } : { prompt: whole(prompt) }),
    place: { ...place, mounts: [...place.mounts, ...mounts], hidden: [...place.hidden, ...hidden] },
    givenPaths: mounts.map(({ target }) => target),
    images: attachments.flatMap(({ copy, mediaType }) =>
      copies && mediaType ? [{ mediaType, source: join(copies, copy), path: join(seenAt, copy) }] : [],
    ),
  };
}
