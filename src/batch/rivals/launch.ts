import { hasRivals } from '../../plan/rivals.ts';
import type { Settings } from '../../plan/settings.ts';
import type { Group } from '../../run/group.ts';
import { announcing, type Launch, launchMember, newRunId } from '../../run/launch.ts';
import type { Session } from '../../run/session.ts';
import type { Status } from '../../status/schema.ts';
import { startGroup } from '../group.ts';
import { type Member, runMember } from '../member.ts';
import { holdContest } from './contest.ts';

const rivalIds = ({ best_of = 0 }: Settings): string[] => Array.from({ length: best_of }, newRunId);

/** As `launchRun`, for a task with rivals. The session holds their group, and its steps are `holdContest`. */
export async function launchContest(launch: Launch): Promise<Session> {
  const group = await startGroup({ kind: 'rivals', launch });
  const { settings } = group;
  try {
    const contest = { ...launch, id: newRunId(), settings, labels: {}, rivals: rivalIds(settings) };
    const session = await launchMember(group, { ...contest, onLaunched: announcing(launch, group.repository) });
    return { ...session, closesGroup: true };
  } catch (error) {
    group.close();
    throw error;
  }
}

/** As `runMember`. If the member's settings ask for rivals, it is a contest, and they all spend from its share. */
export function runWithRivals(group: Group, member: Member): Promise<Status> {
  if (!hasRivals(member.settings)) return runMember(group, member);
  return runMember(group, { ...member, rivals: rivalIds(member.settings), steps: holdContest });
}
