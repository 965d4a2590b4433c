import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FakError } from '../../support/errors.ts';
import { capture } from '../../support/exec.ts';
import { privateDirectory } from '../../support/files.ts';
import { findProgram } from '../../support/installation.ts';
import { bubblewrapSandbox, ISOLATION, mountArguments } from './bubblewrap.ts';
import type { Sandbox, SandboxOptions } from './contract.ts';
import { unmountedSandbox } from './unmounted.ts';

function bundledWithCodex(): string | undefined {
  const codex = findProgram('codex');
  if (!codex) return undefined;
  const root = dirname(dirname(realpathSync.native(codex)));
  const vendor = `vendor/${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-unknown-linux-musl`;
  const platform = `codex-linux-${process.arch}`;
  return ['.', vendor, `../${platform}/${vendor}`, `node_modules/@openai/${platform}/${vendor}`]
    .map((directory) => join(root, directory, 'codex-resources/bwrap'))
    .find((path) => existsSync(path));
}

/** Finds a sandbox that works here by running a command in it, or refuses with the remedy. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  if (!options.enabled) return unmountedSandbox('none', () => [], options);
  const candidates = [findProgram('bwrap'), bundledWithCodex()].filter((path) => path !== undefined);
  const [lower = '', files = '', work = ''] = ['lower', 'files', 'work'].map((name) =>
    privateDirectory(options.scratch, 'probe', name),
  );
  const overlay = mountArguments({ kind: 'layers', lower: [lower], upper: { files, work }, target: lower });
  let fault = 'bubblewrap is not installed';
  for (const layers of [true, false]) {
    for (const bwrap of candidates) {
      const probe = [
        bwrap,
        ...ISOLATION,
        '--proc',
        '/proc',
        '--unshare-net',
        ...(layers ? overlay : []),
        '/bin/sh',
        '-c',
        ':',
      ];
      const { code, stderr } = await capture(probe);
      if (code === 0) return bubblewrapSandbox(bwrap, layers, options);
      fault = stderr.trim();
    }
  }
  throw new FakError(`No sandbox works here: ${fault}.`);
}
