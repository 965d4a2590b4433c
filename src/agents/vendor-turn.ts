import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Admission } from '../gateway/contract.ts';
import { resolveEffort } from '../plan/effort.ts';
import type { Mount } from '../sandbox/contract.ts';
import { credentialPaths, realPaths } from '../sandbox/secrets.ts';
import { EMPTIED } from '../sandbox/view.ts';
import { FakError } from '../support/errors.ts';
import { isWithin, privateDirectory } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import { describeSystemError } from '../support/system-error.ts';
import type { AgentContext, TurnRequest, TurnResult } from './contract.ts';
import { TurnRecord, turnResultOf } from './outcome.ts';
import { locateProgram } from './program.ts';
import { loopbackUnproxied } from './proxy.ts';
import { NoKey, variablesMatching } from './user-files.ts';
import type { Confinement, LaunchRequest, Vendor, VendorConfig } from './vendor.ts';

const TURN_FILES = '/run/fak-turn';

interface Call {
  vendor: Vendor;
  account: VendorConfig;
  admission: Admission;
  fleet: AgentContext;
  turn: TurnRequest;
  /** Holds fak's files for this turn. */
  scratch: string;
}

function confinement({ fleet, turn: { place } }: Call, home: string[], temp: string): Confinement {
  // Seatbelt does not nest, so there the agent's own sandbox has to hide everything.
  const alone = fleet.sandbox.kind === 'seatbelt';
  const lent = alone ? place.mounts.map(({ target }) => target).filter((path) => !isWithin(path, place.cwd)) : [];
  const hidden = alone ? [...home, ...credentialPaths(), ...place.hidden] : home;
  // Both vendors would take such a path for a pattern, and hide something else.
  const pattern = fleet.sandbox.kind !== 'none' && hidden.find((path) => /[*?[\]]/.test(path));
  if (pattern) throw new FakError(`${pattern} cannot be hidden from commands: its path has one of * ? [ ]. Rename it.`);
  return {
    writable: [temp, place.cache],
    readable: lent,
    hidden: [...new Set(hidden)].filter((path) => !isWithin(path, place.cwd) || home.includes(path)),
    online: fleet.settings.network === 'all',
  };
}

function withInstructions(prompt: string, instructions: string | undefined): string {
  if (!instructions?.trim()) return prompt;
  return `<repository_instructions>\n${instructions.trim()}\n</repository_instructions>\n\n${prompt}`;
}

/** Starts the agent once, on the given thread or on a new one. */
async function attempt(call: Call, prompt: string, thread?: string): Promise<{ started: boolean; result: TurnResult }> {
  const { vendor, account, admission, turn, scratch } = call;
  const { sandbox, settings } = call.fleet;
  const { place, logPath, signal } = turn;
  const canMount = sandbox.kind === 'bubblewrap';

  const home = realPaths(account.home);
  const covered = canMount ? [...EMPTIED, place.cwd, ...place.hidden, ...credentialPaths()] : [];
  const program = locateProgram(vendor, covered);
  const inherited = sandbox.environment(place, settings.network === 'all' ? 'open' : 'closed');
  const commandEnv: LaunchRequest['commandEnv'] = { ...inherited, FAK_SLOT: String(turn.slot) };
  const online = sandbox.environment(place, 'open');
  // The agent runs git and its sandbox's helpers with the login in sight, so it must not find them in the workspace.
  const trusted = (online.PATH ?? '').split(delimiter).filter((path) => isAbsolute(path) && !isWithin(path, place.cwd));
  const agentEnv = { ...online, ...commandEnv, ...loopbackUnproxied(), PATH: trusted.join(delimiter) };

  const { model, level, subagents } = resolveEffort(turn.backend, turn.model ?? account.model, turn.effort);
  const launch = await account.launch({
    turn,
    admission,
    model: turn.model && model,
    effort: level,
    subagents,
    thread,
    prompt: thread ? prompt : withInstructions(prompt, turn.instructions),
    sandbox: sandbox.kind,
    confinement: confinement(call, home, inherited.TMPDIR ?? place.temp),
    commandEnv,
    agentEnv,
    file(name, content) {
      writeFileSync(join(scratch, name), content);
      return join(canMount ? TURN_FILES : scratch, name);
    },
  });

  const files: Mount = { kind: 'bind', source: scratch, target: TURN_FILES, writable: false };
  const record = new TurnRecord();
  const exit = await sandbox.run({
    argv: [program.path, ...launch.args],
    place: canMount ? { ...place, mounts: [...place.mounts, ...program.mounts, files] } : place,
    readOnly: turn.access === 'read',
    network: 'open',
    env: { ...agentEnv, ...launch.env },
    vendorHome: account.home,
    unshared: launch.unshared,
    secrets: [...(account.secrets ?? []), ...Object.values(variablesMatching(/KEY|TOKEN|SECRET|HEADERS/, launch.env))],
    input: launch.input,
    logPath,
    signal,
    onStdout(lines) {
      for (const event of lines.split('\n').map(jsonObject)) {
        const progress = event ? vendor.progress(event) : {};
        if (progress.thread && progress.thread !== record.thread) turn.onThread(progress.thread);
        record.take(progress);
      }
    },
  });
  return {
    started: record.thread !== undefined,
    result: turnResultOf(vendor.title, record, exit, admission.refusal()),
  };
}

async function continueOrStart(call: Call): Promise<TurnResult> {
  const { prompt, thread } = call.turn;
  const { started, result } = await attempt(call, prompt, thread?.id);
  const threadIsGone = thread && !started && result.ending !== 'stopped';
  return threadIsGone ? (await attempt(call, thread.promptAfresh)).result : result;
}

function ensureHome({ title }: Vendor, home: string): void {
  try {
    accessSync(privateDirectory(home), constants.W_OK);
  } catch (error) {
    throw new FakError(`${title} cannot keep its threads in ${home}: ${describeSystemError(error)}.`);
  }
}

async function admitted(vendor: Vendor, fleet: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  const [account, gateway] = await Promise.all([vendor.readConfig(), fleet.gateway()]);
  ensureHome(vendor, account.home[0]);
  const chosen = turn.backend === fleet.settings.backend ? fleet.settings.upstream : undefined;
  const scratch = mkdtempSync(join(privateDirectory(dirname(turn.logPath)), '.turn-'));
  const admission = gateway.admit({
    caller: turn.caller,
    wire: vendor.wire,
    upstream: chosen ? () => chosen : account.upstream,
    allowance: turn.allowance,
  });
  try {
    return await continueOrStart({ vendor, account, admission, fleet, turn, scratch });
  } finally {
    await admission.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}

export async function vendorTurn(vendor: Vendor, fleet: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  try {
    return await admitted(vendor, fleet, turn);
  } catch (error) {
    if (!(error instanceof FakError)) throw error;
    return { ending: 'unable', cause: error instanceof NoKey ? 'auth' : 'environment', detail: error.message };
  }
}
