import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { AgentEndpoint } from '../gateway/contract.ts';
import { resolveEffort } from '../plan/effort.ts';
import type { Mount } from '../sandbox/contract.ts';
import { credentialPaths, realPaths } from '../sandbox/secrets.ts';
import { EMPTIED } from '../sandbox/view.ts';
import { FakError } from '../support/errors.ts';
import { isWithin, privateDirectory } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import { describeSystemError } from '../support/system-error.ts';
import type { AgentContext, TurnRequest, TurnResult } from './contract.ts';
import { TurnState, turnResultOf } from './outcome.ts';
import { locateProgram } from './program.ts';
import { noProxyForLoopback } from './proxy.ts';
import { NoKeyError, variablesMatching } from './user-files.ts';
import type { Confinement, LaunchRequest, Vendor, VendorConfig } from './vendor.ts';

const TURN_FILES = '/run/fak-turn';

interface VendorTurn {
  vendor: Vendor;
  config: VendorConfig;
  endpoint: AgentEndpoint;
  context: AgentContext;
  turn: TurnRequest;
  /** Holds fak's files for this turn. */
  scratch: string;
}

function confinement({ context, turn: { place } }: VendorTurn, home: string[], temp: string): Confinement {
  // Seatbelt does not nest, so there the agent's own sandbox has to hide everything.
  const hidesEverything = context.sandbox.kind === 'seatbelt';
  const mounted = place.mounts.map(({ target }) => target).filter((path) => !isWithin(path, place.cwd));
  const hidden = hidesEverything ? [...home, ...credentialPaths(), ...place.hidden] : home;
  // Both vendors would take such a path for a pattern, and hide something else.
  const pattern = context.sandbox.kind !== 'none' && hidden.find((path) => /[*?[\]]/.test(path));
  if (pattern) throw new FakError(`${pattern} cannot be hidden from commands: its path has one of * ? [ ]. Rename it.`);
  return {
    writable: [temp, place.cache],
    readable: hidesEverything ? mounted : [],
    hidden: [...new Set(hidden)].filter((path) => !isWithin(path, place.cwd) || home.includes(path)),
    online: context.settings.network === 'all',
  };
}

function withInstructions(prompt: string, instructions: string | undefined): string {
  if (!instructions?.trim()) return prompt;
  return `<repository_instructions>\n${instructions.trim()}\n</repository_instructions>\n\n${prompt}`;
}

/** Starts the agent once, on the given thread or on a new one. */
async function startAgent(
  call: VendorTurn,
  prompt: string,
  thread?: string,
): Promise<{ started: boolean; result: TurnResult }> {
  const { vendor, config, endpoint, turn, scratch } = call;
  const { sandbox, settings } = call.context;
  const { place, logPath, signal } = turn;
  const canMount = sandbox.kind === 'bubblewrap';

  const home = realPaths(config.home);
  const covered = canMount ? [...EMPTIED, place.cwd, ...place.hidden, ...credentialPaths()] : [];
  const program = locateProgram(vendor, covered);
  const inherited = sandbox.environment(place, settings.network === 'all' ? 'open' : 'closed');
  const commandEnv: LaunchRequest['commandEnv'] = { ...inherited, FAK_SLOT: String(turn.slot) };
  const online = sandbox.environment(place, 'open');
  // The agent runs git and its sandbox's helpers with the login in sight, so it must not find them in the workspace.
  const trusted = (online.PATH ?? '').split(delimiter).filter((path) => isAbsolute(path) && !isWithin(path, place.cwd));
  const agentEnv = { ...online, ...commandEnv, ...noProxyForLoopback(), PATH: trusted.join(delimiter) };

  const { model, level, subagents } = resolveEffort(turn.backend, turn.model ?? config.model, turn.effort);
  const launch = await config.launch({
    turn,
    endpoint,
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
  const state = new TurnState();
  const exit = await sandbox.run({
    argv: [program.path, ...launch.args],
    place: canMount ? { ...place, mounts: [...place.mounts, ...program.mounts, files] } : place,
    readOnly: turn.access === 'read',
    network: 'open',
    env: { ...agentEnv, ...launch.env },
    vendorHome: config.home,
    unshared: launch.unshared,
    secrets: [...(config.secrets ?? []), ...Object.values(variablesMatching(/KEY|TOKEN|SECRET|HEADERS/, launch.env))],
    input: launch.input,
    logPath,
    signal,
    onStdout(lines) {
      for (const event of lines.split('\n').map(jsonObject)) {
        const progress = event ? vendor.progress(event) : {};
        if (progress.thread && progress.thread !== state.thread) turn.onThread(progress.thread);
        state.take(progress);
      }
    },
  });
  return {
    started: state.thread !== undefined,
    result: turnResultOf(vendor.title, state, exit, endpoint.refusal()),
  };
}

async function continueOrStart(call: VendorTurn): Promise<TurnResult> {
  const { prompt, thread } = call.turn;
  const { started, result } = await startAgent(call, prompt, thread?.id);
  const threadIsGone = thread && !started && result.ending !== 'stopped';
  return threadIsGone ? (await startAgent(call, thread.promptAfresh)).result : result;
}

function ensureHome({ title }: Vendor, home: string): void {
  try {
    accessSync(privateDirectory(home), constants.W_OK);
  } catch (error) {
    throw new FakError(`${title} cannot keep its threads in ${home}: ${describeSystemError(error)}.`);
  }
}

async function runThroughGateway(vendor: Vendor, context: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  const [config, gateway] = await Promise.all([vendor.readConfig(), context.gateway()]);
  ensureHome(vendor, config.home[0]);
  const chosen = turn.backend === context.settings.backend ? context.settings.upstream : undefined;
  const scratch = mkdtempSync(join(privateDirectory(dirname(turn.logPath)), '.turn-'));
  const endpoint = gateway.admit({
    caller: turn.caller,
    wire: vendor.wire,
    upstream: chosen ? () => chosen : config.upstream,
    allowance: turn.allowance,
  });
  try {
    return await continueOrStart({ vendor, config, endpoint, context, turn, scratch });
  } finally {
    await endpoint.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}

export async function vendorTurn(vendor: Vendor, context: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  try {
    return await runThroughGateway(vendor, context, turn);
  } catch (error) {
    if (!(error instanceof FakError)) throw error;
    const cause = error instanceof NoKeyError ? 'auth' : 'environment';
    return { ending: 'unable', cause, detail: error.message };
  }
}
