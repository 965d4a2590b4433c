import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readIfThere } from '../../support/files.ts';
import { options, type Toolchain, type Variables } from './contract.ts';

const DEFAULT_PROXY = 'https://proxy.golang.org,direct';

/** A variable, else what `go env -w` has stored. */
function setting(name: string, variables: Variables): string | undefined {
  const usual = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const config = process.platform === 'darwin' ? join(homedir(), 'Library/Application Support') : usual;
  const stored = readIfThere(join(config, 'go/env')) ?? '';
  return variables[name] || new RegExp(`^${name}=(.+)$`, 'm').exec(stored)?.[1];
}

const usersPath = (): string => setting('GOPATH', process.env) ?? join(homedir(), 'go');

/** The user's module cache keeps its downloads in the layout of a module proxy. */
function usersDownloads(): string {
  const modules = setting('GOMODCACHE', process.env) ?? join(usersPath().split(delimiter)[0] ?? '', 'pkg/mod');
  return join(modules, 'cache/download');
}

export const go: Toolchain = {
  markers: ['go.mod'],
  reads: () => [usersDownloads()],
  variables({ given, cache, online }) {
    const local = pathToFileURL(usersDownloads()).href;
    return {
      GOPATH: [join(cache, 'go'), usersPath()].join(delimiter),
      GOMODCACHE: join(cache, 'go/pkg/mod'),
      GOCACHE: join(cache, 'go-build'),
      // Go would repeat a cached pass even when a file outside the module, or one that a child process reads, changed.
      GOFLAGS: options('-count=1 -modcacherw', setting('GOFLAGS', given)),
      ...(online
        ? { GOPROXY: `${local},${setting('GOPROXY', given) ?? DEFAULT_PROXY}` }
        : { GOPROXY: [local, given.GOPROXY].filter(Boolean).join(), GONOPROXY: 'none', GONOSUMDB: '*' }),
    };
  },
};
