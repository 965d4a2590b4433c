import { join } from 'node:path';
import { withoutCredentials } from '../../sandbox/credentials.ts';
import { userPath } from '../../sandbox/hidden.ts';
import { type Toolchain, usersSettings } from './contract.ts';
import { copy, link, write } from './filling.ts';

const usersHome = (): string => userPath('.cargo');
/** Cargo prefers the file with the older name. */
const usersConfig = (): string =>
  usersSettings(userPath('.cargo/config')) || usersSettings(userPath('.cargo/config.toml'));

/** Cargo judges by time alone whether a build is fresh, so no two trees may share one. */
const sharesBuilds = (): boolean => usersConfig().includes('target-dir');

export const rust: Toolchain = {
  markers: ['Cargo.toml'],
  reads: () => ['registry', 'git'].map((name) => join(usersHome(), name)),
  seed: () => [
    write('cargo/config.toml', withoutCredentials(usersConfig())),
    ...['registry/index', 'git/db'].map((path) => copy(usersHome(), path, 'cargo')),
    link(usersHome(), 'registry/cache/*', '*.crate', 'cargo'),
  ],
  variables: ({ given, cwd, cacheAtFixedPath, online }) => ({
    // Cargo compiles a download again when it finds it at another path.
    CARGO_HOME: join(cacheAtFixedPath, 'cargo'),
    CARGO_TARGET_DIR: given.CARGO_TARGET_DIR || sharesBuilds() ? join(cwd, 'target') : undefined,
    CARGO_NET_OFFLINE: online ? undefined : 'true',
  }),
};
