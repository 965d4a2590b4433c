import { cpSync, mkdtempSync, realpathSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Mount, Sandbox } from '../sandbox/contract.ts';
import { privateDirectory, removeTrees } from '../support/files.ts';
import { packageFile } from '../support/installation.ts';
import { UntrustedDirectory } from './untrusted-directory.ts';

type Part = 'probes' | 'reports' | 'round-1';

/** What one check is given beside its tree: the probes, their options, and a directory to report in. */
export class ProbeDirectory {
  /** On this machine. The check can write only to the `reports` in it. */
  readonly path: string;
  readonly mounts: Mount[] = [];
  readonly #seenAs: string;
  readonly #optionsFile: string;
  #round = 1;

  constructor(sandbox: Sandbox, scratch: string, options: object) {
    this.path = realpathSync.native(mkdtempSync(join(privateDirectory(scratch), 'tests-')));
    const canMount = sandbox.kind === 'bubblewrap';
    this.#seenAs = canMount ? '/run/fak-tests' : this.path;
    const probes = packageFile('src/runners/probes');
    this.#optionsFile = join(canMount ? this.path : this.seen('probes'), 'options.json');
    if (canMount) {
      this.#mount(probes, this.seen('probes'));
      this.#mount(this.#optionsFile, join(this.seen('probes'), 'options.json'));
    } else {
      cpSync(probes, this.seen('probes'), { recursive: true });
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
    // Node's own coverage counts every file that a test process loads, unless it is under a `node_modules`.
    return join(this.#seenAs, part === 'probes' ? 'node_modules/probes' : part);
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
    try {
      // Most checks write no report, and need no process to clear up after them.
      rmdirSync(join(this.path, 'reports'));
      rmSync(this.path, { recursive: true });
    } catch {
      await removeTrees([this.path]);
    }
  }
}
