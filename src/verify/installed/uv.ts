import { complaint, type Inquiry, type Manager } from './manager.ts';
import { pip } from './pip.ts';
import { changedRequirements, packageName, removedRequirements } from './python-requirements.ts';
import { newlyLocked } from './toml-lock.ts';

/** Without `--inexact`, uv removes whatever else the user has installed, such as their test runner. */
const SYNC = 'uv sync --inexact --all-packages';

async function syncCommand(inquiry: Inquiry): Promise<string> {
  const kinds = new Set((await changedRequirements(inquiry)).map(({ kind }) => kind));
  return [SYNC, kinds.has('extra') && '--all-extras', kinds.has('group') && '--all-groups'].filter(Boolean).join(' ');
}

export const uv: Manager = {
  ecosystem: 'python',
  markers: ['uv.lock'],
  lockNames: ['uv.lock'],
  install: () => SYNC,
  installChanged: syncCommand,
  updateLock: () => 'uv lock',
  removed: removedRequirements,

  async lockFaults({ ask }) {
    const answer = await ask('uv lock --check --offline');
    return answer.code === 0 ? [] : [complaint('uv', answer)];
  },

  async missing(inquiry) {
    const answer = await inquiry.ask(
      `${await syncCommand(inquiry)} --frozen --offline --dry-run --no-install-workspace`,
    );
    // Extras that exclude each other cannot be planned together.
    if (answer.code !== 0) return pip.missing(inquiry);
    const declared = (await changedRequirements(inquiry)).map(({ text }) => packageName(text));
    const changed = new Set([...declared, ...(await newlyLocked(inquiry))]);
    const planned = [...answer.output.matchAll(/^ \+ (.+)/gm)].map(([, text = '']) => text);
    return planned.filter((text) => changed.has(packageName(text)));
  },
};
