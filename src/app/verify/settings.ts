import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Layer, mergeSettings } from '../../plan/layers.ts';
import { PRESETS } from '../../plan/resolve.ts';
import type { Settings } from '../../plan/settings.ts';
import { readProjectFile, readUserConfig } from '../../plan/settings-files.ts';
import { FakError } from '../../support/errors.ts';
import { type Repository, tryGit } from '../../workspace/git/git.ts';

/** `fak.yaml` as the base has it, so that a change cannot choose its own checks. */
async function projectFileAt(repository: Repository, base: string, scratch: string): Promise<Layer> {
  const { code, stdout } = await tryGit(repository, ['cat-file', 'blob', `${base}:fak.yaml`]);
  if (code !== 0) return {};
  const copy = join(scratch, 'fak.yaml');
  writeFileSync(copy, stdout);
  return readProjectFile(copy).catch((error: unknown) => {
    throw error instanceof FakError
      ? new FakError(error.message.replace(copy, "the base's fak.yaml"), error.exitCode)
      : error;
  });
}

/** There is a reviewer only if `chosen` names one, and its checks take the place of the project's. */
export async function verifySettings(
  repository: Repository,
  base: string,
  scratch: string,
  chosen: Layer,
): Promise<Settings> {
  const [project, user] = await Promise.all([projectFileAt(repository, base, scratch), readUserConfig()]);
  const { reviewer, task_checks } = chosen;
  const operator = { ...chosen, base, review: reviewer !== undefined, backend: reviewer?.backend };
  return mergeSettings(
    { operator, task: {}, project: { ...project, ...(task_checks && { project_checks: [] }) }, user },
    PRESETS.ultracode,
  );
}
