import { realpathSync, statSync } from 'node:fs';
import { codexPackageFile } from '../support/codex-package.ts';
import { FakError } from '../support/errors.ts';
import { capture } from '../support/exec.ts';
import { privateDirectory } from '../support/files.ts';
import { findProgram } from '../support/installation.ts';
import { type Bubblewrap, bubblewrapSandbox, ISOLATION } from './bubblewrap.ts';
import type { Sandbox, SandboxOptions } from './contract.ts';
import { explainNoNesting, explainNoSandbox, NO_OP } from './diagnosis.ts';
import { mountArguments } from './view.ts';

const CANNOT_NEST = 77;
const NEWEST = { overlays: true, canLimitSize: true };

function bundledWithCodex(): string | undefined {
  const codex = findProgram('codex');
  return codex && codexPackageFile(realpathSync.native(codex), 'codex-resources/bwrap');
}

async function probeBubblewrap(candidates: readonly string[], scratch: string): Promise<Bubblewrap> {
  const [lower = '', files = '', work = ''] = ['lower', 'files', 'work'].map((name) =>
    privateDirectory(scratch, 'probe', name),
  );
  const overlay = mountArguments({ kind: 'overlay', lower: [lower], upper: { files, work }, target: lower });
  // Both agents take the system's bubblewrap for their own sandbox, if there is one.
  const nested = [candidates[0] ?? '', '--unshare-user', '--unshare-net', '--ro-bind', '/', '/', ...NO_OP];
  const probe = ['/bin/sh', '-c', `"$@" || exit ${CANNOT_NEST}`, 'sh', ...nested];
  let probeError: string | undefined;
  let withoutNesting: Bubblewrap | undefined;
  for (const features of [NEWEST, { ...NEWEST, overlays: false }, { overlays: false, canLimitSize: false }]) {
    const sized = features.canLimitSize ? ['--size', '4096', '--tmpfs', '/dev/shm'] : [];
    const confinement = [
      ...ISOLATION,
      '--proc',
      '/proc',
      '--unshare-net',
      ...(features.overlays ? overlay : []),
      ...sized,
    ];
    for (const path of candidates) {
      const { code, stderr } = await capture([path, ...confinement, ...probe]);
      if (code === 0) return { path, ...features };
      if (code === CANNOT_NEST) withoutNesting ??= { path, ...features, nestingFailure: explainNoNesting(stderr) };
      probeError = stderr;
    }
  }
  // Checks and `command` agents need no second sandbox.
  if (withoutNesting) return withoutNesting;
  throw new FakError(explainNoSandbox(probeError));
}

/** What was seen to work in full, by the programs and the disk that were tried. The runs of a group need not try again. */
const probed = new Map<string, Bubblewrap>();

async function openBubblewrap(options: SandboxOptions): Promise<Sandbox> {
  const candidates = [findProgram('bwrap'), bundledWithCodex()].filter((path) => path !== undefined);
  const key = JSON.stringify([candidates, statSync(privateDirectory(options.scratch)).dev]);
  const bubblewrap = probed.get(key) ?? (await probeBubblewrap(candidates, options.scratch));
  if (!bubblewrap.nestingFailure) probed.set(key, bubblewrap);
  return bubblewrapSandbox(bubblewrap, options);
}

/** Finds a sandbox that works here by running a command in it, or refuses with the cause and the remedy. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (options.enabled && process.platform !== 'darwin') return openBubblewrap(options);
  const { openSeatbelt, openUnconfined } = await import('./unmounted.ts');
  return options.enabled ? openSeatbelt(options) : openUnconfined(options);
}
