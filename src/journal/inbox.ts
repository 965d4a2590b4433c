// Only the supervisor writes a run's journal, so other processes leave their messages in a directory beside it.
// The supervisor removes that directory before it draws the verdict. A directory can be removed only while it is empty,
// and nothing can be moved into one that is gone, so each message is either taken up or refused.
import { mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { errorCode, unlessMissing } from '../support/errors.ts';
import { listIfThere, readIfThere } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import { syncDirectory } from './chained-file.ts';
import { type RunLocation, runDirectory } from './layout.ts';

export const SentMessage = z.object({ id: z.string(), text: z.string(), assignment: z.string().optional() });
export type SentMessage = z.infer<typeof SentMessage>;

const inboxOf = (run: RunLocation): string => join(runDirectory(run), 'inbox');

/** Returns false if the inbox is closed. Otherwise the message is on disk, for this supervisor or the next. */
export function leaveMessage(run: RunLocation, message: SentMessage): boolean {
  const name = `${Date.now()}-${message.id}.json`;
  const draft = join(runDirectory(run), `.${name}`);
  try {
    // In a container the sender may be another user. The directories around the file keep it private.
    writeFileSync(draft, JSON.stringify(message), { mode: 0o644, flush: true });
    renameSync(draft, join(inboxOf(run), name));
  } catch (error) {
    rmSync(draft, { force: true });
    if (errorCode(error) === 'ENOENT') return false;
    throw error;
  }
  unlessMissing(() => syncDirectory(inboxOf(run)));
  return true;
}

export function openInbox(run: RunLocation): void {
  mkdirSync(inboxOf(run), { recursive: true, mode: 0o700 });
}

/** Passes on each message, the oldest first, and then deletes it. After a crash one may thus be passed on twice. */
export function emptyInbox(run: RunLocation, take: (message: SentMessage) => void): void {
  for (const name of listIfThere(inboxOf(run)).sort()) {
    const path = join(inboxOf(run), name);
    const message = name.endsWith('.json') && SentMessage.safeParse(jsonObject(readIfThere(path) ?? '')).data;
    if (message) take(message);
    rmSync(path, { force: true, recursive: true });
  }
}

/** Returns false if a message has come meanwhile. */
export function removeInbox(run: RunLocation): boolean {
  try {
    unlessMissing(() => rmdirSync(inboxOf(run)));
    return true;
  } catch (error) {
    if (errorCode(error) === 'ENOTEMPTY' || errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}
