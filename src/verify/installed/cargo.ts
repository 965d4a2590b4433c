import type { Answer } from '../../jobs/job.ts';
import { complaint, type Inquiry, type Manager } from './manager.ts';
import { newlyLocked } from './toml-lock.ts';

const OUT_OF_DATE = /--locked was passed/;

/** Resolves the whole project, and opens each crate that this machine's builds need. */
function readMetadata({ ask, lock }: Inquiry): Promise<Answer> {
  const host = `"$(rustc -vV | sed -n 's/^host: //p')"`;
  return ask(
    `cargo metadata --offline ${lock ? '--locked' : ''} --format-version 1 --filter-platform ${host} >/dev/null`,
  );
}

export const cargo: Manager = {
  ecosystem: 'cargo',
  markers: ['Cargo.lock'],
  lockNames: ['Cargo.lock'],
  install: () => 'cargo fetch',
  updateLock: () => 'cargo update --workspace',

  async lockFaults(inquiry) {
    return OUT_OF_DATE.test((await readMetadata(inquiry)).output) ? ['Cargo would change it'] : [];
  },

  async missing(inquiry) {
    const answer = await readMetadata(inquiry);
    if (answer.code === 0 || OUT_OF_DATE.test(answer.output)) return [];
    const [, name = '', version] = /failed to download `(\S+) v([^`\s]+)/.exec(answer.output) ?? [];
    if (!version) return [complaint('Cargo', answer)];
    return !inquiry.lock || (await newlyLocked(inquiry)).includes(name) ? [`${name} ${version}`] : [];
  },
};
