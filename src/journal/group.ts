import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { Labels } from '../plan/labels.ts';
import { Settings } from '../plan/settings.ts';
import { ProcessId } from '../process/identity.ts';
import { mayBeRunning, SupervisorProbe } from '../process/liveness.ts';
import { FakError } from '../support/errors.ts';
import * as field from '../support/field.ts';
import { listIfThere, readIfThere, replaceFile } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import { refuseNewer } from '../support/versions.ts';
import { Warning } from '../support/warning.ts';
import { CommitStyle } from '../workspace/result/commit-style.ts';
import type { Home, RunLocation } from './layout.ts';

export const GROUP_SCHEMA = 'fak-group/1';

const GroupKind = z.enum(['wave', 'rivals']);

export const Membership = z
  .object({
    kind: GroupKind.describe("A backlog's items, or the rivals for one task."),
    id: field.text('The id of the group.'),
    ...Labels.shape,
    rival_of: field.text('For a rival: the id of the run that started it, and that chooses the winner.').optional(),
  })
  .describe("The runs that share this one's cap, and its place among them.");
export type Membership = z.infer<typeof Membership>;

/** What the runs of a group share. What they spent is in their own journals alone, so no kill can make two records differ. */
export const GroupRecord = z.object({
  schema: z.literal(GROUP_SCHEMA),
  kind: GroupKind,
  launched_at: z.number(),
  worktree: z.string(),
  /** The commit at which the user launched, which alone is trusted. */
  base: z.object({ commit: z.string(), tree: z.string(), uncommitted: z.boolean() }),
  branch: z.string().optional(),
  author: z.string(),
  commit_style: CommitStyle,
  /** Its `max_tokens` and `max_wall_ms` hold for all the runs together. */
  settings: Settings,
  warnings: z.array(Warning),
  /** Unset once it has let go. */
  supervisor: ProcessId.optional(),
});
export type GroupRecord = z.infer<typeof GroupRecord>;

const groupsDirectory = (home: Home): string => join(home.directory, 'fak-groups');
export const groupDirectory = ({ home, id }: RunLocation): string => join(groupsDirectory(home), id);
const recordPath = (group: RunLocation): string => join(groupDirectory(group), 'group.json');
const membersPath = (group: RunLocation): string => join(groupDirectory(group), 'members');

/** Is there once `clean` has taken the group's base and inputs. */
export const groupCleanedPath = (group: RunLocation): string => join(groupDirectory(group), 'cleaned');

export const isGroup = (group: RunLocation): boolean => /^[\w-]+$/.test(group.id) && existsSync(recordPath(group));

export function groupIds(home: Home): string[] {
  return listIfThere(groupsDirectory(home)).filter((id) => isGroup({ home, id }));
}

export function readGroup(group: RunLocation): GroupRecord {
  const text = readIfThere(recordPath(group)) ?? '';
  refuseNewer(text, GROUP_SCHEMA, `The record of ${group.id}`);
  const record = GroupRecord.safeParse(jsonObject(text)).data;
  if (!record) throw new FakError(`The record of ${group.id} is gone or damaged, so its cap is unknown. Start anew.`);
  return record;
}

export function writeGroup(group: RunLocation, record: GroupRecord): void {
  replaceFile(recordPath(group), JSON.stringify(record));
}

/** Must come before the run can spend anything. */
export function addMember(group: RunLocation, id: string): void {
  // The line break comes first, so that a line that a power cut tore spoils no later one.
  appendFileSync(membersPath(group), `\n${id}`, { mode: 0o600, flush: true });
}

/** In the order of their launch. A kill may have left one of them without a journal. */
export function memberIds(group: RunLocation): string[] {
  return [...new Set(readIfThere(membersPath(group))?.match(/^[\w-]+$/gm))];
}

export function probeGroup(group: RunLocation): SupervisorProbe | undefined {
  const { supervisor } = readGroup(group);
  return supervisor && new SupervisorProbe(group.home.directory, group.id, supervisor);
}

export const groupIsRunning = (group: RunLocation): boolean => mayBeRunning(probeGroup(group)?.liveness() ?? 'dead');
