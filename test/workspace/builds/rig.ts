import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';
import { treeData } from '../../../src/jobs/job.ts';
import { withExecutor } from '../../../src/jobs/standalone.ts';
import { mergeSettings } from '../../../src/plan/layers.ts';
import { findRepository } from '../../../src/workspace/git/repository.ts';
import { needs } from '../rig.ts';

export function needsCargo(world, skip) {
  needs(world, skip, 'cargo');
  const sysroot = execFileSync('rustc', ['--print', 'sysroot'], { encoding: 'utf8' }).trim();
  world.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), '.rustup');
  world.env.PATH = `${sysroot}/bin:${world.env.PATH}`;
}

/**
 * One launch, in this process, so that each build in a test is one that the test asked for. `work` gets a function that
 * runs a check and gives its output: on the base, or on the base with `edits`, in which null deletes a file.
 */
export async function launched(world, work, chosen = {}) {
  const env = { XDG_CACHE_HOME: join(world.home, '.cache'), CARGO_HOME: undefined, ...world.env };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const layers = { operator: {}, task: {}, project: {}, user: {} };
  const settings = { ...mergeSettings(layers, { max_tokens: 1, max_workers: 1 }), ...chosen };
  const options = { repository: await findRepository(world.repo), settings, signal: new AbortController().signal };
  return withExecutor(options, (executor, history) => {
    const changeOf = async ([path, text]) => ({
      path,
      before: history.base.entry(path),
      after: text === null ? undefined : `100644 ${await history.blobs.store(text)}`,
    });
    const check = async (command, edits = {}, checkOptions = {}) => {
      const changes = await Promise.all(Object.entries(edits).map(changeOf));
      const tree = treeData(await history.withChanges(history.base, changes));
      const [run] = await executor.check({ tree, command, options: checkOptions });
      const output = readFileSync(run.log_path, 'utf8');
      writeFileSync(run.log_path, '');
      return output;
    };
    return work(check, executor, history);
  }).finally(vi.unstubAllEnvs);
}

export function commit(world, files) {
  world.write(files);
  world.sh('git add -A; git commit -qm More');
}
