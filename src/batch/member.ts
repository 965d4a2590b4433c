import type { RunLocation } from '../journal/layout.ts';
import type { Settings } from '../plan/settings.ts';
import type { Group } from '../run/group.ts';
import { launchMember, type MemberLaunch } from '../run/launch.ts';
import { resumeRun } from '../run/resume.ts';
import type { Session } from '../run/session.ts';
import { superviseRun } from '../run/supervisor.ts';
import { LiveRun } from '../status/live.ts';
import { isLaunched, readRun, statusOf } from '../status/read.ts';
import type { Status } from '../status/schema.ts';

export interface Member extends MemberLaunch {
  /** Cancels this member alone. */
  signal?: AbortSignal;
  /** Resumes it with these settings even if it has finished. */
  reopen?: boolean;
  /** In place of the steps of a whole run. */
  steps?: Parameters<typeof superviseRun>[2];
  /** Called before its first step, with a way to read its status at any time. */
  onOpen?: (status: () => Status) => void;
}

function resumeMember(group: Group, location: RunLocation, { settings, onEntry }: Member): Promise<Session> {
  // As the journal stores them, or settings that are the same would not compare as equal.
  const correct = (): Settings => JSON.parse(JSON.stringify(settings)) as Settings;
  return resumeRun(location, { group, correct, onEntry });
}

/** Takes one run of a group to its verdict or to a stop. One that has begun is resumed, and one that has finished is left. */
export async function runMember(group: Group, member: Member): Promise<Status> {
  const location = { home: group.location.home, id: member.id };
  const reading = isLaunched(location) ? readRun(location) : undefined;
  const hasFinished = reading?.integrity === 'intact' && reading.state?.ending?.type === 'finished';
  if ((hasFinished && !member.reopen) || reading?.integrity === 'altered')
    return statusOf(location, reading, group.repository);

  const session = await (reading ? resumeMember(group, location, member) : launchMember(group, member));
  const { state } = session.journal;
  const live = new LiveRun(location, state);
  member.onOpen?.(() => live.status());
  await superviseRun(session, member.signal ?? new AbortController().signal, member.steps);
  return statusOf(location, { state, integrity: 'intact', running: false });
}
