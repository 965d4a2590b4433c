import { homedir } from 'node:os';
import { join } from 'node:path';
import { readIfThere } from '../../support/files.ts';
import type { Toolchain } from './contract.ts';
import { copy, link } from './filling.ts';

const CONFIGS = ['config.toml', 'config'];

const usersHome = (): string => process.env.CARGO_HOME || join(homedir(), '.cargo');

/** Cargo judges by time alone whether a build is fresh, so no two trees may share one. */
const sharesBuilds = (): boolean =>
  CONFIGS.some((name) => readIfThere(join(usersHome(), name))?.includes('target-dir'));

export const rust: Toolchain = {
  markers: ['Cargo.toml'],
  reads: () => ['registry', 'git'].map((name) => join(usersHome(), name)),
  seed: () => [
    ...[...CONFIGS, 'registry/index', 'git/db'].map((path) => copy(usersHome(), path, 'cargo')),
    link(usersHome(), 'registry/cache/*', '*.crate', 'cargo'),
  ],
  variables: ({ given, cwd, cache, online }) => ({
    CARGO_HOME: join(cache, 'cargo'),
    CARGO_TARGET_DIR: given.CARGO_TARGET_DIR || sharesBuilds() ? join(cwd, 'target') : undefined,
    CARGO_NET_OFFLINE: online ? undefined : 'true',
  }),
};
