import { cpSync, mkdtempSync, realpathSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Mount, Sandbox } from '../sandbox/contract.ts';
import { memoised } from '../support/collections.ts';
import { privateDirectory, removeTrees } from '../support/files.ts';
import { packageFile } from '../support/installation.ts';
import { UntrustedDirectory } from './untrusted-directory.ts';

type Part = 'probes' | 'reports' | 'round-1';

/** For each scratch directory, the copies of the probes that no check is using. Checks cannot write to them. */
const spareCopies = memoised((_scratch: string): string[] => []);

/** Node's own coverage counts every file that a test process loads, unless it is under a `node_modules`. */
const PROBES = 'node_modules/probes';

function copyOfProbes(scratch: string): string {
  const copy = join(realpathSync.native(mkdtempSync(join(scratch, 'probes-'))), PROBES);
  cpSync(packageFile('src/runners/probes'), copy, { recursive: true });
  return copy;
}

/** What one check is given beside its tree: the probes, their options, and a directory to report in. */
export class ProbeDirectory {
  /** On this machine. The check can write only to the `reports` in it. */
  readonly path: string;
  readonly mounts: Mount[] = [];
  readonly #seenAs: string;
  readonly #probes: string;
  readonly #spares?: string[];
  readonly #optionsFile: string;
  #round = 1;

  constructor(sandbox: Sandbox, scratch: string, options: object) {
    this.path = realpathSync.native(mkdtempSync(join(privateDirectory(scratch), 'tests-')));
    const canMount = sandbox.kind === 'bubblewrap';
    this.#seenAs = canMount ? '/run/fak-tests' : this.path;
    this.#spares = canMount ? undefined : spareCopies(scratch);
    this.#probes = canMount ? join(this.#seenAs, PROBES) : (this.#spares?.pop() ?? copyOfProbes(scratch));
    this.#optionsFile = join(canMount ? this.path : this.seen('probes'), 'options.json');
    if (canMount) {
      this.#mount(packageFile('src/runners/probes'), this.seen('probes'));
      this.#mount(this.#optionsFile, join(this.seen('probes'), 'options.json'));
    } else {
      this.#mount(this.seen('probes'), this.seen('probes'));
    }
    this.setOptions(options);
    this.#mount(privateDirectory(this.path, 'reports'), this.seen('reports'), true);
  }

  #mount(source: string, target: string, writable = false): void {
    this.mounts.push({ kind: 'bind', source, target, writable });
  }

  setOptions(options: object): void {
    writeFileSync(this.#optionsFile, JSON.stringify(options));
  }

  /** The path as the check sees it. */
  seen(part: Part): string {
    return part === 'probes' ? this.#probes : join(this.#seenAs, part);
  }

  reports(): UntrustedDirectory {
    return new UntrustedDirectory(join(this.path, 'reports'));
  }

  /** Puts an empty directory in the place of the reports, since recorded commands may name that path. */
  startNextRound(): void {
    const setAside = join(this.path, `round-${this.#round}`);
    renameSync(join(this.path, 'reports'), setAside);
    privateDirectory(this.path, 'reports');
    if (this.#round === 1) this.#mount(setAside, this.seen('round-1'));
    this.#round += 1;
  }

  async remove(): Promise<void> {
    this.#spares?.push(this.#probes);
    try {
      // Most checks write no report, and need no process to clear up after them.
      rmdirSync(join(this.path, 'reports'));
      rmSync(this.path, { recursive: true });
    } catch {
      await removeTrees([this.path]);
    }
  }
}
