import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { userPath } from '../../sandbox/hidden.ts';
import { pathsMatching, readOrEmpty } from '../../support/files.ts';
import type { Toolchain, Variables } from './contract.ts';
import { copyCommand } from './seed-commands.ts';

/** Where a tool installs things for the user: the directory that its variable names, or one in the user's cache. */
function installDirectory(variable: string, name: string): string {
  const usual = ['.cache', 'Library/Caches'].map((cache) => userPath(`${cache}/${name}`));
  return process.env[variable] || (usual.find(existsSync) ?? userPath(`.cache/${name}`));
}

const corepack = (): string => installDirectory('COREPACK_HOME', 'node/corepack');
const cypress = (): string => installDirectory('CYPRESS_CACHE_FOLDER', 'Cypress');
const playwright = (): string => installDirectory('PLAYWRIGHT_BROWSERS_PATH', 'ms-playwright');
const poetry = (): string => installDirectory('POETRY_VIRTUALENVS_PATH', 'pypoetry/virtualenvs');
const preCommitStore = (): string => installDirectory('PRE_COMMIT_HOME', 'pre-commit');

/** Commands get a cache directory of their own, so a tool has to be told of what it installed in the user's. */
const ifThere = (directory: string): Variables[string] => (existsSync(directory) ? directory : undefined);

const withoutLogin = (address: string | undefined): string | undefined =>
  address && /^https?:\/\/[^\s@?$]+$/.test(address) ? address : undefined;

/** `~/.npmrc` is hidden for its tokens, but an install needs the registry that it names. */
function npmRegistry(): string | undefined {
  const { npm_config_registry, NPM_CONFIG_REGISTRY } = process.env;
  const config = readOrEmpty(userPath('.npmrc'));
  return withoutLogin(npm_config_registry ?? NPM_CONFIG_REGISTRY ?? /^registry\s*=\s*(\S+)/m.exec(config)?.[1]);
}

export const node: Toolchain = {
  markers: ['package.json'],
  reads: () => [corepack(), cypress(), userPath('.cache/puppeteer'), userPath('.cache/node-gyp')],
  variables({ online }) {
    return {
      COREPACK_HOME: ifThere(corepack()),
      CYPRESS_CACHE_FOLDER: ifThere(cypress()),
      npm_config_registry: online ? npmRegistry() : undefined,
      // Without this, npm retries for over a minute before it says that there is no network.
      npm_config_fetch_retries: online ? undefined : '0',
    };
  },
};

export const pnpm: Toolchain = {
  markers: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  reads: () => ['.local/share/pnpm/store', 'Library/pnpm/store'].map(userPath),
  variables({ cache, isCached, online }) {
    const store = join(cache, 'pnpm-store');
    const settings = {
      // With another store, pnpm installs everything again. So the user's stays until a setup can fill ours.
      store_dir: online || isCached('pnpm-store') ? store : undefined,
      // It then asks first, unless this is CI. The second setting keeps CI from freezing the lockfile.
      ci: 'true',
      prefer_frozen_lockfile: 'true',
    };
    return {
      ...Object.fromEntries(
        ['npm', 'pnpm'].flatMap((prefix) =>
          Object.entries(settings).map(([name, value]) => [`${prefix}_config_${name}`, value]),
        ),
      ),
      // Version 11 would install before each script, since a workspace's files are newer than the install.
      pnpm_config_verify_deps_before_run: 'false',
    };
  },
};

export const yarn: Toolchain = {
  markers: ['.yarnrc.yml'],
  reads: () => ['.yarn/berry/cache', '.local/share/yarn/berry/cache'].map(userPath),
  variables: ({ cache, online }) => ({ YARN_GLOBAL_FOLDER: online ? join(cache, 'yarn-berry') : undefined }),
};

export const python: Toolchain = {
  markers: ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt'],
  reads: () => [poetry()],
  variables: ({ online }, { included }) => ({
    POETRY_VIRTUALENVS_PATH: ifThere(poetry()),
    // An environment in the cache would be shared by all trees.
    POETRY_VIRTUALENVS_IN_PROJECT: 'true',
    // A checkout's files are newer than the install, so `uv run` would build the project again, with the network.
    UV_NO_SYNC: included.has('.venv') ? '1' : undefined,
    ...Object.fromEntries(
      ['PIP_INDEX_URL', 'UV_DEFAULT_INDEX'].map((name) => [name, online ? withoutLogin(process.env[name]) : undefined]),
    ),
  }),
};

export const browsers: Toolchain = {
  markers: [...node.markers, ...python.markers],
  // Beside the browsers, which end in their revision, this directory may hold profiles with the user's cookies.
  reads: () => pathsMatching(playwright(), /^[a-z_]+-\d+$/),
  variables: () => ({ PLAYWRIGHT_BROWSERS_PATH: ifThere(playwright()) }),
};

/** Its index of hooks is copied, and names the user's hooks by their path. Its store also holds unstaged changes. */
export const preCommit: Toolchain = {
  markers: ['.pre-commit-config.yaml'],
  reads: () => pathsMatching(preCommitStore(), /^(repo\w+|db\.db)$/),
  seed: () => [copyCommand(preCommitStore(), 'db.db', 'pre-commit')],
  variables: ({ cache }) => ({ PRE_COMMIT_HOME: join(cache, 'pre-commit') }),
};

export const ruby: Toolchain = {
  markers: ['Gemfile'],
  // The ignored `.bundle/config` that says so may hold passwords, and stays out.
  variables: (_, { included }) => ({
    BUNDLE_PATH: included.has('vendor/bundle') || included.has('vendor') ? 'vendor/bundle' : undefined,
  }),
};
