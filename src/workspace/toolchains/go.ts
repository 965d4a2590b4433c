import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { withoutUrlLogins } from '../../sandbox/credentials.ts';
import { userPath } from '../../sandbox/hidden.ts';
import { shortDigest } from '../../support/digest.ts';
import { readOrEmpty } from '../../support/files.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { joinOptions, type Toolchain, type Variables } from './contract.ts';
import { writeCommand } from './seed-commands.ts';

const C_SOURCE = /\.(h|hh|hpp|hxx|inc|inl|def|c|cc|cpp|cxx)(\.in)?$/;
const DEFAULT_PROXY = 'https://proxy.golang.org,direct';
/** The year 2255, in nanoseconds. */
const FAR_AHEAD = '9000000000000000000';

/** A variable, else what `go env -w` has stored. */
function setting(name: string, variables: Variables): string | undefined {
  const config = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
  const stored = withoutUrlLogins(readOrEmpty(userPath(`${config}/go/env`)));
  return variables[name] || new RegExp(`^${name}=(.+)$`, 'm').exec(stored)?.[1];
}

const usersPath = (): string => setting('GOPATH', process.env) ?? join(homedir(), 'go');

const usersModules = (): string =>
  setting('GOMODCACHE', process.env) ?? join(usersPath().split(delimiter)[0] ?? '', 'pkg/mod');

const cSourcesByBase = new WeakMap<Snapshot, unknown[]>();

/**
 * Go's build cache misses a change to a C header outside the package's directory, and would give the base's code to a
 * result. It does notice the compiler's flags, so this one names the tree's C files.
 */
function cSourcesFlag(base: Snapshot, snapshot: Snapshot): string | undefined {
  const inBase = cSourcesByBase.get(base) ?? base.inBase((path) => C_SOURCE.test(path));
  cSourcesByBase.set(base, inBase);
  const sources = [...inBase, ...snapshot.changesFromBase().filter(({ path }) => C_SOURCE.test(path))];
  return sources.length > 0 ? `-DFAK_C_SOURCES_${shortDigest(JSON.stringify(sources))}` : undefined;
}

export const go: Toolchain = {
  markers: ['go.mod'],
  reads: () => [usersModules()],
  // A Makefile may replace GOFLAGS, and so lose -count=1. Go repeats no pass that is older than the time in this file.
  seed: () => [writeCommand('go-build/testexpire.txt', `${FAR_AHEAD}\n`)],
  compilerCache: 'go-build/README',
  variables({ given, snapshot, cache, cacheAtFixedPath, isCached, online }, { base }) {
    // A module cache keeps its downloads in the layout of a module proxy.
    const local = pathToFileURL(join(usersModules(), 'cache/download')).href;
    // Until something is downloaded, the user's modules are read in place. Go would compile a copy at another path again.
    const hasOwnModules = online || given.GOPROXY || isCached('go/pkg/mod') || !existsSync(usersModules());
    return {
      GOPATH: [join(cache, 'go'), usersPath()].join(delimiter),
      GOMODCACHE: hasOwnModules ? join(cacheAtFixedPath, 'go/pkg/mod') : usersModules(),
      CGO_CPPFLAGS: joinOptions(setting('CGO_CPPFLAGS', given), cSourcesFlag(base, snapshot)),
      GOCACHE: join(cache, 'go-build'),
      // Go would repeat a cached pass even when a file outside the module, or one that a child process reads, changed.
      GOFLAGS: joinOptions('-count=1 -modcacherw', setting('GOFLAGS', given)),
      ...(online
        ? { GOPROXY: `${local},${setting('GOPROXY', given) ?? DEFAULT_PROXY}` }
        : { GOPROXY: [local, given.GOPROXY].filter(Boolean).join(), GONOPROXY: 'none', GONOSUMDB: '*' }),
    };
  },
};
