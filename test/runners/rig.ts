import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { runReadingTests } from '../../src/runners/run-check.ts';
import { Confined } from '../support/confined.ts';

/**
 * Runs `command` in the real sandbox on a project of these files, with its tests read. `prepare` gets the `Confined`
 * before that. `statuses` has each test's status under `file: name`.
 */
export async function readTests(
  files,
  command,
  { options = {}, env, prepare, sandbox: sandboxOptions, under } = {} as any,
) {
  const world = new Confined({ env, under });
  try {
    world.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [join(world.workspace, name), text])));
    const sandbox = await world.openSandbox({ env: Object.keys(env ?? {}), ...sandboxOptions });
    await prepare?.(world);
    const allFiles = () =>
      readdirSync(world.workspace, { recursive: true, encoding: 'utf8' }).filter((path) =>
        statSync(join(world.workspace, path), { throwIfNoEntry: false })?.isFile(),
      );
    const before = new Set(allFiles());
    const { exit, reports } = await runReadingTests(
      sandbox,
      { argv: ['bash', '-c', command], place: world.place, network: 'closed', logPath: world.logPath },
      {
        command,
        options,
        scratch: join(world.root, 'pool/scratch'),
        files: world.workspace,
        writtenFiles: async () => allFiles().filter((path) => !before.has(path)),
        source: {
          filesUnder: (directory) =>
            Object.keys(files).filter((path) => !directory || path.startsWith(`${directory}/`)),
          hasFileLike: (pattern) => Object.keys(files).some((path) => pattern.test(path)),
          read: async (path) =>
            existsSync(join(world.workspace, path)) ? readFileSync(join(world.workspace, path), 'utf8') : undefined,
        },
      },
    );
    const statuses = Object.fromEntries(
      reports[0]?.tests.map(({ file, name, status }) => [`${file}: ${name}`, status]) ?? [],
    );
    return { code: exit.code, output: exit.output, report: reports[0], reports, statuses };
  } finally {
    await world.close();
  }
}

/** Runs `command` on the same project with nothing read, for comparing. */
export async function runUnread(files, command, { env } = {} as any) {
  const world = new Confined({ env });
  try {
    world.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [join(world.workspace, name), text])));
    await world.openSandbox({ env: Object.keys(env ?? {}) });
    return await world.sh(command);
  } finally {
    await world.close();
  }
}
