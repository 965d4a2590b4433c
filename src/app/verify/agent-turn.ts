import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shortDigest } from '../../support/digest.ts';
import { privateDirectory, readIfThere } from '../../support/files.ts';
import { jsonObject } from '../../support/json.ts';
import type { CheckReport } from '../../verify/records.ts';
import { repositoryCache } from '../../workspace/cache/cache.ts';
import type { Repository } from '../../workspace/git/git.ts';
import { findRepository, resolveCommit } from '../../workspace/git/repository.ts';
import { changeDigest } from './change-digest.ts';
import type { Verification } from './schema.ts';

/** What is known of the turn of an agent that the user runs themselves. */
interface Turn {
  /** `HEAD` when the turn began. */
  base?: string;
  /** The change as it was then, or when it was last judged. */
  change?: string;
  /** What that judgement found, if it was a fault. */
  fault?: Verification;
}

/** It lies among the logs of `verify`, and is removed with them. */
const turnPath = (repository: Repository, session: string): string =>
  join(privateDirectory(repositoryCache(repository), 'verify'), `turn-${shortDigest(`${session} ${repository.root}`)}`);

const save = (path: string, turn: Turn): void => writeFileSync(path, JSON.stringify(turn), { mode: 0o600 });

/** Notes the working tree as the agent finds it. Outside a repository, or before its first commit, there is nothing to note. */
export async function beginTurn(session: string): Promise<void> {
  const repository = await findRepository().catch(() => undefined);
  const base = repository && (await resolveCommit(repository, 'HEAD'));
  if (base) save(turnPath(repository, session), { base, change: await changeDigest(repository, undefined, base) });
}

/** What failed on the base too, or cannot run, is not the agent's doing. A rewritten test is one that it broke, and then edited. */
function showsFault({ base, result, tests }: CheckReport): boolean {
  const named = tests ? [...tests.broken, ...tests.failing, ...tests.lost, ...tests.rewritten, ...tests.disarmed] : [];
  return named.length > 0 || (base === 'passed' && result === 'failed');
}

/** Judges what the agent has changed in this turn. Returns the verification only if that broke or lost something. */
export async function endTurn(session: string, signal: AbortSignal): Promise<Verification | undefined> {
  const repository = await findRepository().catch(() => undefined);
  if (!repository || !(await resolveCommit(repository, 'HEAD'))) return undefined;
  const path = turnPath(repository, session);
  const turn = (jsonObject(readIfThere(path) ?? '') ?? {}) as Turn;
  const change = await changeDigest(repository, undefined, turn.base);
  if (change === undefined) return undefined;
  if (change === turn.change) return turn.fault;

  const { NoTests, verifyChange } = await import('./verify-change.ts');
  const verification = await verifyChange({ settings: { base: turn.base }, signal }).catch((error: unknown) => {
    if (!(error instanceof NoTests)) throw error;
  });
  const fault = verification?.checks.some(showsFault) ? verification : undefined;
  save(path, { base: turn.base, change, fault });
  return fault;
}
