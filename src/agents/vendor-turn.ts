import { accessSync, constants, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { AgentEndpoint } from '../gateway/contract.ts';
import { resolveEffort } from '../plan/effort.ts';
import { labelVariables } from '../plan/labels.ts';
import type { Mount } from '../sandbox/contract.ts';
import { agentHomes, EMPTIED, hiddenByDefault, realPaths } from '../sandbox/hidden.ts';
import { openPortBridge, type PortBridge } from '../sandbox/port-bridge.ts';
import { FakError } from '../support/errors.ts';
import { isWithin, privateDirectory } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import { describeSystemError } from '../support/system-error.ts';
import { upstreamFor } from './backends.ts';
import type { AgentContext, TurnRequest, TurnResult } from './contract.ts';
import { type BriefFile, writeLongBrief } from './long-brief.ts';
import { TurnState, turnResultOf, type Unread, whyUnread } from './outcome.ts';
import { locateProgram } from './program.ts';
import { noProxyForLoopback } from './proxy.ts';
import { renewalEnded } from './renewal.ts';
import { NoKeyError, variablesMatching } from './user-files.ts';
import type { Confinement, LaunchRequest, Vendor, VendorConfig } from './vendor.ts';

const TURN_FILES = '/run/fak-turn';
const MESSAGE_FLAG = 'message-waits';

interface VendorTurn {
  vendor: Vendor;
  config: VendorConfig;
  endpoint: AgentEndpoint;
  context: AgentContext;
  turn: TurnRequest;
  /** Holds fak's files for this turn. */
  scratch: string;
  briefFile?: BriefFile;
  /** Set when the agent runs in a network of its own. It leads to the gateway. */
  bridge?: PortBridge;
  /** Ends the agent. */
  kill: AbortSignal;
}

interface AgentExit {
  /** It opened its thread. */
  started: boolean;
  unread?: Unread;
  result: TurnResult;
}

function confinement({ context, bridge, turn: { place } }: VendorTurn, home: string[], temp: string): Confinement {
  // Seatbelt does not nest, so there the agent's own sandbox has to hide everything.
  const hidesEverything = context.sandbox.kind === 'seatbelt';
  const mounted = place.mounts.map(({ target }) => target).filter((path) => !isWithin(path, place.cwd));
  const { readable, secrets } = place.userFiles;
  const hidden = hidesEverything ? [...home, ...hiddenByDefault(), ...agentHomes(), ...place.hidden, ...secrets] : home;
  // Both vendors would take such a path for a pattern, and hide something else.
  const pattern = context.sandbox.kind !== 'none' && hidden.find((path) => /[*?[\]]/.test(path));
  if (pattern) throw new FakError(`${pattern} cannot be hidden from commands: its path has one of * ? [ ]. Rename it.`);
  return {
    writable: [temp, place.cache, ...(place.home ? [place.home] : [])],
    readable: hidesEverything ? [...readable, ...mounted] : [],
    hidden: [...new Set(hidden)].filter((path) => !isWithin(path, place.cwd) || home.includes(path)),
    online: context.settings.network === 'all',
    ownNetwork: bridge !== undefined,
  };
}

/** The variables of the agent's commands, and those of the agent itself. */
function environments({ context, turn: { place, slot } }: VendorTurn): Pick<LaunchRequest, 'commandEnv' | 'agentEnv'> {
  const { sandbox, settings, labels } = context;
  const commandEnv = {
    ...sandbox.environment(place, settings.network === 'all' ? 'open' : 'closed'),
    ...labelVariables(labels),
    FAK_SLOT: String(slot),
  };
  const online = sandbox.environment(place, 'open');
  // The agent runs git and its sandbox's helpers with the login in sight, so it must not find them in the workspace.
  const trusted = (online.PATH ?? '').split(delimiter).filter((path) => isAbsolute(path) && !isWithin(path, place.cwd));
  // Nor may it read settings from the home that its commands can write.
  const own = { PATH: trusted.join(delimiter), HOME: homedir() };
  return { commandEnv, agentEnv: { ...online, ...commandEnv, ...noProxyForLoopback(), ...own } };
}

/** All that a new thread is told. */
const briefOf = ({ prompt, thread }: TurnRequest): string => thread?.promptAfresh ?? prompt;

/** Starts the agent once, on the given thread or on a new one. */
async function startAgent(call: VendorTurn, prompt: string, thread?: string): Promise<AgentExit> {
  const { vendor, config, endpoint, turn, scratch, bridge } = call;
  const { sandbox } = call.context;
  const { place, logPath } = turn;
  const canMount = sandbox.kind === 'bubblewrap';

  const turnFiles = canMount ? TURN_FILES : scratch;
  const home = realPaths(config.home);
  const covered = canMount ? [...EMPTIED, place.cwd, ...place.hidden, ...agentHomes()] : [];
  const program = locateProgram(vendor, covered);
  const { commandEnv, agentEnv } = environments(call);

  const { model, level, subagents } = resolveEffort(turn.backend, turn.model ?? config.model, turn.effort);
  const launch = await config.launch({
    turn,
    endpoint,
    model: turn.model && config.takesBareModelName ? model : turn.model,
    effort: level,
    subagents,
    thread,
    prompt: [prompt, turn.mailbox?.takeAll()].filter(Boolean).join('\n'),
    messageFlag: join(turnFiles, MESSAGE_FLAG),
    sandbox: sandbox.kind,
    confinement: confinement(call, canMount ? [...home, turnFiles] : home, commandEnv.TMPDIR ?? place.temp),
    commandEnv,
    agentEnv,
    file(name, content) {
      writeFileSync(join(scratch, name), content);
      return join(turnFiles, name);
    },
  });

  const files: Mount = { kind: 'bind', source: scratch, target: TURN_FILES, writable: false };
  const mounts = [...place.mounts, ...program.mounts, files, ...(bridge?.mounts ?? [])];
  const state = new TurnState();
  const earlierReplies = endpoint.replyCount();
  const exit = await sandbox.run({
    argv: [...(bridge?.prefix ?? []), program.path, ...launch.args],
    place: canMount ? { ...place, mounts } : place,
    readOnly: turn.access === 'read',
    network: bridge ? 'closed' : 'open',
    env: { ...agentEnv, ...launch.env },
    vendorHome: config.home,
    unshared: launch.unshared,
    secrets: [...(config.secrets ?? []), ...Object.values(variablesMatching(/KEY|TOKEN|SECRET|HEADERS/, launch.env))],
    input: launch.input,
    logPath,
    signal: call.kill,
    onStdout(lines) {
      for (const event of lines.split('\n').map(jsonObject)) {
        if (!event) continue;
        const progress = vendor.progress(event);
        if (progress.thread && progress.thread !== state.thread) turn.onThread(progress.thread);
        // In its own network it can always reach the gateway, so a failure to connect shows that it has another address.
        if (progress.worked || (bridge && progress.unreachable)) endpoint.noteWork();
        state.take(progress);
        for (const step of vendor.steps(event) ?? []) state.loop.take(step);
        if (state.loop.stuckOn !== undefined) endpoint.dismiss();
      }
    },
  });
  state.gotReply = endpoint.replyCount() > earlierReplies;
  return {
    started: state.thread !== undefined,
    unread: whyUnread(state, exit, endpoint),
    result: turnResultOf(vendor.title, state, exit, endpoint),
  };
}

/** A refused prompt stays in its thread, so the shorter one starts a new thread. */
async function startAfresh(call: VendorTurn): Promise<TurnResult> {
  const { unread, result } = await startAgent(call, briefOf(call.turn));
  if (unread !== 'length' || !call.briefFile) return result;
  return (await startAgent(call, call.briefFile.shortened)).result;
}

/** A thread that is gone, that is full, or that the provider can no longer read gives way to a new one. */
async function continueOrStart(call: VendorTurn): Promise<TurnResult> {
  const { prompt, thread } = call.turn;
  if (!thread) return startAfresh(call);
  const { started, unread, result } = await startAgent(call, prompt, thread.id);
  const threadIsGone = !started && result.ending !== 'stopped' && !call.endpoint.bypassed.aborted;
  return threadIsGone || unread ? startAfresh(call) : result;
}

function ensureHome({ title }: Vendor, home: string): void {
  try {
    accessSync(privateDirectory(home), constants.W_OK);
  } catch (error) {
    throw new FakError(`${title} cannot keep its threads in ${home}: ${describeSystemError(error)}.`);
  }
}

function setMessageFlag(scratch: string, isWaiting: boolean): void {
  const path = join(scratch, MESSAGE_FLAG);
  if (isWaiting) writeFileSync(path, 'yes');
  else rmSync(path, { force: true });
}

async function runThroughGateway(vendor: Vendor, context: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  const upstream = upstreamFor(turn.backend, context.settings);
  const [config, gateway] = await Promise.all([vendor.readConfig({ upstream }), context.gateway()]);
  ensureHome(vendor, config.home[0]);
  await config.renewIfExpiring(turn.signal);
  if (turn.signal.aborted) return { ending: 'stopped' };

  const briefFile = writeLongBrief(briefOf(turn), turn, context.sandbox.kind === 'bubblewrap');
  const scratch = mkdtempSync(join(privateDirectory(dirname(turn.logPath)), '.turn-'));
  const endpoint = gateway.admit({
    ...config.route,
    caller: turn.caller,
    wire: vendor.wire,
    allowance: turn.allowance,
    mail: turn.mailbox,
    cacheKey: turn.cacheKey,
  });
  turn.mailbox?.watch((isWaiting) => setMessageFlag(scratch, isWaiting));
  const killer = new AbortController();
  const kill = (): void => void renewalEnded(config.renewalLock).then(() => killer.abort());
  for (const signal of [turn.signal, endpoint.bypassed]) signal.addEventListener('abort', kill);
  const { sandbox, settings } = context;
  const ownNetwork = config.worksOffline && sandbox.kind === 'bubblewrap' && settings.network !== 'all';
  let bridge: PortBridge | undefined;
  try {
    if (ownNetwork) bridge = await openPortBridge([endpoint.port]);
    const place = { ...turn.place, mounts: [...turn.place.mounts, ...(briefFile ? [briefFile.mount] : [])] };
    const call = { vendor, config, endpoint, context, turn: { ...turn, place }, scratch, briefFile, bridge };
    return await continueOrStart({ ...call, kill: killer.signal });
  } finally {
    turn.signal.removeEventListener('abort', kill);
    turn.mailbox?.watch(undefined);
    bridge?.close();
    if (turn.signal.aborted) endpoint.dismiss();
    await endpoint.close();
    briefFile?.remove();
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
