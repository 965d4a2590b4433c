import { readFileSync, readlinkSync, statfsSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import * as z from 'zod';
import { shortDigest } from '../support/digest.ts';
import { unlessMissing } from '../support/errors.ts';

/** Where a process runs, and how it sees one directory. */
export const Host = z.object({
  /** The same after a reboot. */
  machine: z.string(),
  /** The same in all the containers on one running kernel. */
  boot: z.string(),
  /** Within one boot, pids mean the same to processes with the same namespace. */
  namespace: z.string().optional(),
  device: z.number(),
  /** The directory is on a disk that only one kernel at a time can mount. */
  local: z.boolean(),
});
export type Host = z.infer<typeof Host>;

/** As `statfs` numbers them on Linux. */
const LOCAL_FILE_SYSTEMS = {
  ext4: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  zfs: 0x2fc12fc1,
  f2fs: 0xf2f52010,
  bcachefs: 0xca451a4e,
  tmpfs: 0x01021994,
  overlay: 0x794c7630,
};

const read = (path: string): string => unlessMissing(() => readFileSync(path, 'utf8').trim()) ?? '';

/** Undefined where `/proc` was mounted for another namespace, so that no pid can be looked up in it. */
function pidNamespace(): string | undefined {
  const isOwnTable = unlessMissing(() => readlinkSync('/proc/self')) === String(process.pid);
  return isOwnTable ? unlessMissing(() => readlinkSync('/proc/self/ns/pid')) : undefined;
}

export function thisHost(directory: string): Host {
  const machine = shortDigest(`${read('/etc/machine-id')} ${hostname()}`);
  const device = statSync(directory).dev;
  if (process.platform !== 'linux') {
    const local = device === statSync('/Users', { throwIfNoEntry: false })?.dev;
    return { machine, boot: machine, namespace: 'all', device, local };
  }
  const local = Object.values(LOCAL_FILE_SYSTEMS).includes(statfsSync(directory).type);
  return { machine, boot: read('/proc/sys/kernel/random/boot_id'), namespace: pidNamespace(), device, local };
}

export function sharesPids(one: Host, other: Host): boolean {
  return one.boot === other.boot && one.namespace !== undefined && one.namespace === other.namespace;
}
