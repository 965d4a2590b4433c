// Memory and processes are measured, not only capped by the kernel: a limit on address space breaks JVMs and
// sanitizers, and root ignores the one on processes.
import { statfsSync, statSync } from 'node:fs';
import { totalmem } from 'node:os';
import { lazy } from '../support/collections.ts';
import { capture } from '../support/exec.ts';
import { entriesIn, readOrEmpty } from '../support/files.ts';
import type { Usage } from './contract.ts';

const SAMPLE_INTERVAL_MS = 1000;
const TMPFS_TYPE = 0x01021994;
const KB = 1024;

/** The memory of the machine, or of the container if that has less. */
export const machineMemory = lazy((): number => Math.min(totalmem(), process.constrainedMemory() || Infinity));

export const defaultLimits = (): Usage => ({ bytes: Math.floor(machineMemory() * 0.8), tasks: 16_384 });

/** A process may end at any moment. */
const readProc = (path: string): string => readOrEmpty(`/proc/${path}`);

const field = (text: string, name: string): number =>
  Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0);
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

export const childPids = (pid: number): number[] =>
  entriesIn(`/proc/${pid}/task`)
    .flatMap(({ name }) => readProc(`${pid}/task/${name}/children`).match(/\d+/g) ?? [])
    .map(Number);

/**
 * Shell commands that make the kernel refuse a burst of processes between two samples, and pick this command first
 * when memory runs out. The kernel counts all of a user's tasks, so those that already run are added.
 */
export function kernelLimits({ tasks }: Usage): string {
  const running = Number(/\/(\d+)/.exec(readProc('loadavg'))?.[1] ?? 0);
  const most = running + tasks + 1024;
  // Bash calls the option -u, and dash -p.
  return `{ ulimit -u ${most} || ulimit -p ${most}; echo 1000 > /proc/self/oom_score_adj; } 2>&-`;
}

/** Codex and Claude Code mount a `/dev` of their own, and an old bubblewrap cannot give a directory a size. */
function bytesInMemoryDirectories(pids: number[]): number {
  const byDevice = new Map<number, number>();
  for (const path of pids.flatMap((pid) => [`/proc/${pid}/root/tmp`, `/proc/${pid}/root/dev/shm`])) {
    try {
      const { type, blocks, bfree, bsize } = statfsSync(path);
      if (type === TMPFS_TYPE) byDevice.set(statSync(path).dev, (blocks - bfree) * bsize);
    } catch {
      // The process has ended.
    }
  }
  return sum([...byDevice.values()]);
}

/** Linux: the usage of the first process of a namespace and of all its descendants. */
export function namespaceUsage(first: number, limits: Usage): Usage {
  const pids = [first];
  for (const pid of pids) if (pids.length <= limits.tasks) pids.push(...childPids(pid));
  const statuses = pids.map((pid) => readProc(`${pid}/status`));
  const tasks = sum(statuses.map((status) => field(status, 'Threads')));
  // The first process may still see the host's directories.
  const inFiles = bytesInMemoryDirectories(pids.slice(1));
  const bytes = inFiles + KB * sum(statuses.map((status) => field(status, 'RssAnon')));
  if (bytes <= limits.bytes) return { bytes, tasks };
  // That sum counts twice the pages that forked processes share. The exact figure is slower to get, and may be refused.
  const exact = (pid: number, at: number): number =>
    field(readProc(`${pid}/smaps_rollup`), 'Pss_Anon') || field(statuses[at] ?? '', 'RssAnon');
  return { bytes: inFiles + KB * sum(pids.map(exact)), tasks };
}

/** Without namespaces: the usage of a process group. Threads are not counted. */
export async function groupUsage(group: number): Promise<Usage> {
  const { stdout } = await capture(['/bin/ps', '-A', '-o', 'pgid=,rss=']);
  const rows = [...stdout.toString().matchAll(new RegExp(`^ *${group} +(\\d+)`, 'gm'))];
  return { bytes: KB * sum(rows.map(([, resident]) => Number(resident))), tasks: rows.length };
}

/** Which limit a command has passed, in words for its log. */
function excess(usage: Usage, limits: Usage): string | undefined {
  if (usage.tasks > limits.tasks) return `it ran more than ${limits.tasks} processes and threads`;
  if (usage.bytes > limits.bytes) return `it used more than ${Math.round(limits.bytes / KB / KB)} MB of memory`;
  return undefined;
}

/** Measures a command once a second, and so never one that is quick. Returns a function that ends the watch. */
export function watchUsage(
  measure: () => Usage | Promise<Usage>,
  limits: Usage,
  onExcess: (reason: string) => void,
): () => void {
  let watching = true;
  const sample = async (): Promise<void> => {
    const reason = excess(await measure(), limits);
    if (watching && reason) onExcess(reason);
    else if (watching) timer.refresh();
  };
  const timer = setTimeout(() => void sample(), SAMPLE_INTERVAL_MS);
  return () => {
    watching = false;
    clearTimeout(timer);
  };
}
