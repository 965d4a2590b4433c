import type { Settings } from '../plan/settings.ts';
import { shellWord } from '../support/text.ts';
import { VERSION } from './connection.ts';
import type { WorkerCard } from './roster.ts';

type Allowed = WorkerCard['allows'];
type Network = Settings['network'];

const NETWORKS: Network[] = ['none', 'setup', 'all'];

export const narrower = (a: Network, b: Network): Network => (NETWORKS.indexOf(a) <= NETWORKS.indexOf(b) ? a : b);

/** The flags of `fak worker` that let in what is `wanted` and not yet `allowed`. By default, nothing is allowed. */
export function flagsToAllow(
  wanted: Allowed & { withhold?: string[] },
  allowed: Allowed = { env: [], allow_ports: [], network: 'none' },
): string[] {
  const missing = (flag: string, key: Exclude<keyof Allowed, 'network'>): string[] => {
    const settled = [...(allowed[key] ?? []), ...(wanted.withhold ?? [])].map(String);
    const names = (wanted[key] ?? []).map(String).filter((name) => !settled.includes(name));
    return names.map((name) => `--${flag} ${shellWord(name)}`);
  };
  return [
    ...missing('env', 'env'),
    ...missing('allow-port', 'allow_ports'),
    ...missing('allow-read', 'allow_read'),
    ...(narrower(wanted.network, allowed.network) === wanted.network ? [] : [`--network ${wanted.network}`]),
  ];
}

/** A run cannot open a worker's sandbox, so it goes only to workers whose owners let in all that it asks for. */
export function suits(worker: WorkerCard, settings: Settings): boolean {
  return worker.version === VERSION && flagsToAllow(settings, worker.allows).length === 0;
}

export function otherVersion({ name, version }: WorkerCard): string {
  return `The worker ${name} runs fak ${version}, and this is ${VERSION}, so it gets no jobs. Install the same version on both.`;
}

export function howToStartWorker(settings: Settings): string {
  return `\`${['fak worker --queue', shellWord(settings.queue ?? ''), ...flagsToAllow(settings)].join(' ')}\``;
}
