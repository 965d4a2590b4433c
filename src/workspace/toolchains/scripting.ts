import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readIfThere } from '../../support/files.ts';
import type { Toolchain, Variables } from './contract.ts';

/** Commands get a cache directory of their own, so a tool has to be told of what it installed in the user's. */
function installedIn(directories: Record<string, string>): Variables {
  const usual = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return Object.fromEntries(
    Object.entries(directories).map(([name, directory]) => {
      const path = process.env[name] || join(usual, directory);
      return [name, existsSync(path) ? path : undefined];
    }),
  );
}

const withoutLogin = (address: string | undefined): string | undefined =>
  address && /^https?:\/\/[^\s@?$]+$/.test(address) ? address : undefined;

/** `~/.npmrc` is hidden for its tokens, but an install needs the registry that it names. */
function npmRegistry(): string | undefined {
  const { npm_config_registry, NPM_CONFIG_REGISTRY } = process.env;
  const config = readIfThere(join(homedir(), '.npmrc')) ?? '';
  return withoutLogin(npm_config_registry ?? NPM_CONFIG_REGISTRY ?? /^registry\s*=\s*(\S+)/m.exec(config)?.[1]);
}

export const node: Toolchain = {
  markers: ['package.json'],
  variables({ cache, online }) {
    return {
      ...installedIn({
        COREPACK_HOME: 'node/corepack',
        PLAYWRIGHT_BROWSERS_PATH: 'ms-playwright',
        CYPRESS_CACHE_FOLDER: 'Cypress',
      }),
      // nyc and tap would write to the home directory.
      SPAWN_WRAP_SHIM_ROOT: cache,
      npm_config_registry: online ? npmRegistry() : undefined,
      // Without this, npm retries for over a minute before it says that there is no network.
      npm_config_fetch_retries: online ? undefined : '0',
    };
  },
};

export const pnpm: Toolchain = {
  markers: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  variables({ cache, online }) {
    const store = join(cache, 'pnpm-store');
    const settings = {
      // With another store, pnpm installs everything again. So the user's stays until a setup can fill ours.
      store_dir: online || existsSync(store) ? store : undefined,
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
  variables: ({ cache, online }) => ({ YARN_GLOBAL_FOLDER: online ? join(cache, 'yarn-berry') : undefined }),
};

export const python: Toolchain = {
  markers: ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt'],
  variables: ({ online }, { included }) => ({
    ...installedIn({ POETRY_VIRTUALENVS_PATH: 'pypoetry/virtualenvs' }),
    // An environment in the cache would be shared by all trees.
    POETRY_VIRTUALENVS_IN_PROJECT: 'true',
    // A checkout's files are newer than the install, so `uv run` would build the project again, with the network.
    UV_NO_SYNC: included.has('.venv') ? '1' : undefined,
    ...Object.fromEntries(
      ['PIP_INDEX_URL', 'UV_DEFAULT_INDEX'].map((name) => [name, online ? withoutLogin(process.env[name]) : undefined]),
    ),
  }),
};

export const ruby: Toolchain = {
  markers: ['Gemfile'],
  // The ignored `.bundle/config` that says so may hold passwords, and stays out.
  variables: (_, { included }) => ({
    BUNDLE_PATH: included.has('vendor/bundle') || included.has('vendor') ? 'vendor/bundle' : undefined,
  }),
};
