import { realpathSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { earlierWork } from '../batch/wave/earlier.ts';
import type { Delivery, WavePlan } from '../batch/wave/record.ts';
import { homeOf } from '../journal/layout.ts';
import type { Source } from '../plan/backlog/backlog.ts';
import { backlogOf } from '../plan/backlog/order.ts';
import { readBacklogText, readSource } from '../plan/backlog/read.ts';
import type { Layer } from '../plan/layers.ts';
import { hasRivals } from '../plan/rivals.ts';
import { shortDigest } from '../support/digest.ts';
import { usageError } from '../support/errors.ts';
import { isWithin } from '../support/files.ts';
import { oneLine } from '../support/text.ts';
import { startingBranch } from '../workspace/base.ts';
import { gitAnswer, type Repository } from '../workspace/git/git.ts';
import { findRepository, resolveCommit } from '../workspace/git/repository.ts';
import { branchOf } from '../workspace/result/publish.ts';
import { type LaunchRequest, prepareLaunch } from './launch-request.ts';

const DEFAULTS: Layer = { max_wall_ms: 4 * 3_600_000 };

export interface WaveInput {
  /** The backlog's file, or what was piped in. */
  source: string | AsyncIterable<Buffer>;
  /** What the user chose. Its checks gate every item, as the project's do. */
  settings: Layer;
  /** A lead splits each item. */
  split?: boolean;
  land?: boolean;
  pr?: boolean;
  onto?: string;
  /** Also works the items that an earlier wave has landed or proposed. */
  redo?: boolean;
  home?: string;
  onWarning: (message: string) => void;
}

export interface WaveRequest {
  launch: LaunchRequest;
  plan: WavePlan;
}

function deliveryOf({ land, pr, onto }: WaveInput): Delivery {
  // `land --pr` opens a pull request in place of moving the branch, and so do both flags together.
  if (pr) return 'pr';
  if (onto !== undefined && !land) throw usageError('--onto has no use without --land or --pr');
  return land ? 'land' : 'none';
}

async function branchToReach({ onto, settings }: WaveInput, repository?: Repository): Promise<string | undefined> {
  if (onto !== undefined || !repository) return onto && (branchOf(onto) ?? onto);
  const current = branchOf((await gitAnswer(repository, 'symbolic-ref', '--quiet', 'HEAD')) ?? '');
  return startingBranch(repository, { branch: current }, settings.base);
}

/** A pipe has a name too, as in `<(gh issue list ...)`, but no place. */
function realFile(source: WaveInput['source']): string | undefined {
  return typeof source === 'string' && statSync(source).isFile() ? realpathSync.native(source) : undefined;
}

/** Holds back the items that an earlier wave on this source has done. What depends on one that has landed need not wait. */
async function withoutEarlierWork(
  { items, ...rest }: Source,
  source: WavePlan['source'],
  { repository, input }: { repository: Repository; input: WaveInput },
): Promise<{ remaining: Source; landed: WavePlan['skipped']; startsFrom?: Map<string, string | undefined> }> {
  const start = await resolveCommit(repository, input.settings.base ?? 'HEAD');
  const target = input.onto === undefined ? undefined : await resolveCommit(repository, `refs/heads/${input.onto}`);
  const open = items.filter(({ finished }) => !finished);
  const where = {
    home: homeOf(repository.commonDir, input.home),
    repository,
    tips: [start ?? [], target ?? []].flat(),
  };
  const { landed, pullRequests } = await earlierWork(where, source, new Set(open.map(({ key }) => key)));
  const remaining = items
    .filter(({ key, finished }) => finished || !landed.has(key))
    .map((item) =>
      pullRequests.has(item.key) ? { ...item, held: `it has the pull request ${pullRequests.get(item.key)}` } : item,
    );
  const onlyOnTarget = new Set(open.filter(({ key }) => (landed.get(key) ?? start) !== start).map(({ id }) => id));
  const needTarget = open.filter(({ after }) => after.some((id) => onlyOnTarget.has(id)));
  return {
    remaining: { ...rest, items: remaining },
    startsFrom: new Map(needTarget.map(({ id }) => [id, target])),
    landed: open.filter(({ key }) => landed.has(key)).map(({ id, title }) => ({ id, title, reason: 'it has landed' })),
  };
}

/** Everything that a wave needs, checked before anything is spent or written. */
export async function prepareWave(input: WaveInput): Promise<WaveRequest> {
  const delivery = deliveryOf(input);
  const isFile = typeof input.source === 'string';
  const name = typeof input.source === 'string' ? input.source : 'stdin';
  const text = await readBacklogText(name, isFile ? undefined : (input.source as AsyncIterable<Buffer>));
  const read = readSource(name, text);
  const file = realFile(input.source);
  // The plan can be printed anywhere. A launch says what is wrong with the repository.
  const repository = await findRepository().catch(() => undefined);
  const inRepository =
    file && repository && isWithin(file, repository.root) ? relative(repository.root, file) : undefined;
  const source = { name: oneLine(name), format: read.format, path: inRepository ?? file, digest: shortDigest(text) };
  const { remaining, landed, startsFrom } =
    repository && !input.redo
      ? await withoutEarlierWork(read, source, { repository, input })
      : { remaining: read, landed: [] };
  const { items, finished, skipped, warnings } = backlogOf(name, remaining);

  const { task_checks, ...chosen } = input.settings;
  if (input.split && (hasRivals(chosen) || chosen.rivals))
    throw usageError('a rival takes its whole item alone; leave out --split or the rivals');
  const settings = {
    ...chosen,
    project_checks: task_checks,
    backlog_file: inRepository,
    ...(input.split && { best_of: 1 }),
  };
  const defaults = { ...DEFAULTS, solo: !input.split };
  const request = await prepareLaunch({ ...input, text: 'Work a backlog', settings, defaults });
  const places = new Map([...new Set(items.map(({ context }) => context))].map((context, place) => [context, place]));
  // The launch warns of the files that the items name and that agents cannot see.
  const task = { ...request.task, text: items.map((item) => item.text).join('\n\n') };
  return {
    launch: { ...request, task, taskFile: file },
    plan: {
      source,
      items: items.map((item) => ({ ...item, context: places.get(item.context) ?? 0, from: startsFrom?.get(item.id) })),
      contexts: [...places.keys()],
      finished,
      skipped: [...landed, ...skipped],
      warnings: warnings.map((message) => ({ code: 'backlog', message })),
      delivery,
      onto: delivery === 'none' ? undefined : await branchToReach(input, repository),
      run_plan: request.plan,
    },
  };
}
