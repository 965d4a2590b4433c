import { join } from 'node:path';
import { withoutCredentials } from '../../sandbox/credentials.ts';
import { userPath } from '../../sandbox/hidden.ts';
import { readOrEmpty } from '../../support/files.ts';
import type { Toolchain } from './contract.ts';
import { copyCommand, linkCommand, writeCommand } from './seed-commands.ts';

const usersHome = (): string => userPath('.cargo');
/** Cargo prefers the file with the older name. */
const usersConfig = (): string => readOrEmpty(userPath('.cargo/config')) || readOrEmpty(userPath('.cargo/config.toml'));

/** Cargo judges by time alone whether a build is fresh, so no two trees may share one. */
const sharesBuilds = (): boolean => usersConfig().includes('target-dir');

export const rust: Toolchain = {
  markers: ['Cargo.toml'],
  reads: () => ['registry', 'git'].map((name) => join(usersHome(), name)),
  seed: () => [
    writeCommand('cargo/config.toml', withoutCredentials(usersConfig())),
    ...['registry/index', 'git/db'].map((path) => copyCommand(usersHome(), path, 'cargo')),
    linkCommand(usersHome(), 'registry/cache/*', '*.crate', 'cargo'),
  ],
  variables: ({ given, cwd, cacheAtFixedPath, online }) => ({
    // Cargo compiles a download again when it finds it at another path.
    CARGO_HOME: join(cacheAtFixedPath, 'cargo'),
    CARGO_TARGET_DIR: given.CARGO_TARGET_DIR || sharesBuilds() ? join(cwd, 'target') : undefined,
    CARGO_NET_OFFLINE: online ? undefined : 'true',
  }),
};
