import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { assertUsable, installedProgram, VENDORS, type VendorName, vendorNames } from '../agents/backends.ts';
import { roleLogPath } from '../journal/layout.ts';
import { reviewerOf, workerFor } from '../plan/roles.ts';
import type { Settings } from '../plan/settings.ts';
import { summaryQuestion } from '../run/briefs/replies.ts';
import type { Launch } from '../run/launch.ts';
import { takeTurn } from '../run/run.ts';
import { withInstalledBackend } from '../run/usable-agents.ts';
import { errorMessage, FakError } from '../support/errors.ts';
import { capture } from '../support/exec.ts';
import { removeTrees } from '../support/files.ts';
import { grouped, oneLine, plural } from '../support/text.ts';
import { resultOf } from '../verify/check-result.ts';
import { lackOf } from '../verify/reasons.ts';
import { repositoryCache } from '../workspace/cache/cache.ts';
import { type LaunchInput, prepareLaunch } from './launch-request.ts';
import { trySandbox } from './sandbox-trial.ts';
import { commitScratchRepository } from './scratch-repository.ts';
import { inTrialRun, type Tried, tryChecks } from './trial.ts';

const LIVE_CAP = 30_000;

export interface Diagnosis {
  subject: string;
  /** `note` is a fault in something that a run does not need. */
  state: 'ok' | 'note' | 'fault';
  /** For a fault, its cause and its remedy. */
  detail: string;
}

/** Checks that a run can work here. `checks` also tries those of `fak.yaml`, and `live` makes one real request. */
export async function* doctor(
  input: LaunchInput,
  { checks, live, signal }: { checks?: boolean; live?: boolean; signal: AbortSignal },
): AsyncGenerator<Diagnosis> {
  yield await diagnose('node', diagnoseNode);
  yield await diagnose('git', diagnoseGit);
  const text = 'Check the installation';
  const valid = await diagnose('settings', () => prepareLaunch({ ...input, text }).then(() => 'valid'));
  yield valid;
  const skip: LaunchInput['skip'] = valid.state === 'ok' ? [] : ['project', 'user'];
  const request = await prepareLaunch({ ...input, text, skip, onWarning() {} });
  const settings = withInstalledBackend(request.settings);
  yield await diagnose('sandbox', () => diagnoseSandbox(settings));
  for (const name of vendorNames()) {
    const needed = !settings.queue && (name === settings.backend || name === reviewerOf(settings)?.backend);
    yield await diagnose(name, () => diagnoseAgent(name, settings), needed);
  }
  if (settings.queue) yield* await diagnoseQueue(settings.queue, settings);
  if (checks) yield* await diagnoseChecks(request, signal);
  if (live) yield await diagnose('request', () => diagnoseLive(request, signal));
}

async function diagnoseChecks(launch: Launch, signal: AbortSignal): Promise<Diagnosis[]> {
  try {
    const commands = launch.settings.project_checks;
    if (commands.length === 0) throw new FakError('There are no checks in fak.yaml. `init` finds them.');
    return (await tryChecks(launch, commands, signal)).map(diagnosisOf);
  } catch (error) {
    return [{ subject: 'check', state: 'fault', detail: errorMessage(error) }];
  }
}

/** `probe` returns what it found, or throws the remedy. */
async function diagnose(subject: string, probe: () => Promise<string>, needed = true): Promise<Diagnosis> {
  try {
    return { subject, state: 'ok', detail: await probe() };
  } catch (error) {
    return { subject, state: needed ? 'fault' : 'note', detail: errorMessage(error) };
  }
}

function atLeast(found: string | undefined, least: string, remedy: string): string {
  const version = /\d+\.\d+(\.\d+)?/.exec(found ?? '')?.[0];
  if (!version) throw new FakError(`Not found. ${remedy}`);
  if (version.localeCompare(least, 'en', { numeric: true }) < 0)
    throw new FakError(`${version} is older than ${least}. ${remedy}`);
  return version;
}

const diagnoseNode = async (): Promise<string> => atLeast(process.version, '20.19', 'Install a current Node.js.');

async function diagnoseGit(): Promise<string> {
  const { stdout } = await capture(['git', '--version']);
  return atLeast(stdout.toString(), '2.36', "Install git with your system's package manager.");
}

async function diagnoseSandbox(settings: Settings): Promise<string> {
  const { sandbox: enabled, backend } = settings;
  const nests = [backend, reviewerOf(settings)?.backend].some((each) => each && each !== 'command');
  const sandbox = await trySandbox(enabled);
  if (nests && sandbox.nestingFailure) throw new FakError(sandbox.nestingFailure);
  if (sandbox.kind === 'none') return 'off, as your settings say; commands run unconfined';
  return `${sandbox.kind}; workspaces are ${sandbox.withMounts ? 'overlays' : 'copies, which is slower than with the overlays of bubblewrap 0.11'}`;
}

async function diagnoseQueue(address: string, settings: Settings): Promise<Diagnosis[]> {
  try {
    const { surveyWorkers } = await import('../queue/launcher/survey.ts');
    const { workers, lack } = await surveyWorkers(address, settings);
    return [
      {
        subject: 'queue',
        state: lack ? 'fault' : 'ok',
        detail: lack ?? `${plural(workers.length, 'worker')} at ${address}`,
      },
      ...workers.map(
        ({ isUsable, detail }): Diagnosis => ({ subject: 'worker', state: isUsable ? 'ok' : 'note', detail }),
      ),
    ];
  } catch (error) {
    return [{ subject: 'queue', state: 'fault', detail: errorMessage(error) }];
  }
}

async function diagnoseAgent(name: VendorName, settings: Settings): Promise<string> {
  const vendor = VENDORS[name];
  const { code, stdout, stderr } = await capture([installedProgram(vendor), '--version']);
  if (code !== 0)
    throw new FakError(
      `It does not start (${oneLine(stderr)}). Install it again with \`npm i -g ${vendor.npmPackage}\`.`,
    );
  const version = atLeast(stdout.toString(), vendor.oldestVersion, `Update it with \`npm i -g ${vendor.npmPackage}\`.`);
  await assertUsable(name, settings);
  return `${version}, with a login`;
}

export function diagnosisOf(tried: Tried): Diagnosis {
  const { command, state, tail, withheld } = tried;
  if (withheld.length > 0) return { subject: 'check', state: 'fault', detail: lackOf(command, withheld) };
  const { tests } = resultOf([tried]);
  if (state === 'passed') {
    const read = tests.report
      ? plural(tests.with('passed').length, 'test')
      : 'no tests read: only its exit code counts';
    return { subject: 'check', state: 'ok', detail: `${command} passes (${read})` };
  }
  const whenFailing = tests.hasFailures
    ? 'has tests that fail now. A run need not mend them, if the rest of the check passes'
    : 'fails now, so a run is verified only if it mends that';
  const advice =
    state === 'failed' ? whenFailing : 'cannot run confined. It may need `setup` in fak.yaml, --env or --allow-port';
  return { subject: 'check', state: state === 'failed' ? 'note' : 'fault', detail: `${command} ${advice}.\n${tail}` };
}

/** One request through the gateway, by the real agent in its sandbox, in an empty repository. */
async function diagnoseLive(launch: Launch, signal: AbortSignal): Promise<string> {
  const directory = mkdtempSync(join(tmpdir(), 'fak-doctor-'));
  const leftovers = [directory];
  const settings = {
    ...launch.settings,
    max_tokens: LIVE_CAP,
    review: false,
    setup: undefined,
    effort: 'low' as const,
  };
  try {
    await commitScratchRepository(directory, 'Start');
    return await inTrialRun({ ...launch, settings, directory }, signal, async (run) => {
      leftovers.push(repositoryCache(run.repository));
      const result = await takeTurn(run, {
        ...workerFor(run.state.settings, {}),
        caller: { role: 'lead' },
        access: 'read',
        prompt: 'Use no tool. Reply with {"summary": "ready"}.',
        replySchema: summaryQuestion().replySchema,
        logPath: roleLogPath(run.location, 'lead'),
      });
      if (result.ending === 'failed') throw new FakError([result.detail, result.tail].filter(Boolean).join('\n'));
      const [row] = run.state.spend.rows();
      return `${row?.model ?? 'the model'} answered, for ${grouped(run.state.spend.counted())} tokens`;
    });
  } finally {
    await removeTrees(leftovers);
  }
}
