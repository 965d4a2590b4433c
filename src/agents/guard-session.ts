import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { openAuditLog } from '../gateway/audit.ts';
import { TokenCap } from '../gateway/cap.ts';
import type { Halt } from '../gateway/contract.ts';
import { startGateway } from '../gateway/gateway.ts';
import { Spend } from '../gateway/spend.ts';
import type { Policy } from '../policy/policy.ts';
import { exitCode } from '../process/supervise.ts';
import { EXIT, usageError } from '../support/errors.ts';
import { awakeTimeout } from '../support/suspension.ts';
import { oneLine } from '../support/text.ts';
import { installedProgram, VENDORS } from './backends.ts';
import { bypassDetail } from './outcome.ts';
import { noProxyForLoopback } from './proxy.ts';
import { renewalEnded } from './renewal.ts';
import type { AgentCommand, Vendor } from './vendor.ts';

const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
const GRACE_MS = 5000;

export interface GuardRequest {
  command: string[];
  maxTokens: number;
  maxDurationMs?: number;
  /** Without it, no audit log is kept. */
  auditPath?: string;
  upstream?: string;
  policy: Policy;
}

export interface GuardOutcome {
  code: number;
  outOfTime: boolean;
  spend: Spend;
  /** Why the gateway stopped forwarding or the agent was stopped, if so. */
  halt?: Pick<Halt, 'detail'>;
}

function vendorOf(typed: string): Vendor {
  const vendors = Object.values(VENDORS);
  const vendor = vendors.find(({ program }) => program === basename(typed).replace(/\.(js|exe)$/, ''));
  if (vendor) return vendor;
  const known = vendors.map(({ program }) => program).join(' or ');
  throw usageError(
    `the command after -- must be ${known}, not "${oneLine(typed, 80)}": no other can be led through the gateway`,
  );
}

/** Runs the agent until it exits. When `stop` fires it is asked to end, and killed if it does not. */
async function runOnTerminal(program: string, launch: AgentCommand, stop: AbortSignal, lock?: string): Promise<number> {
  const env = { ...process.env, ...noProxyForLoopback(), ...launch.env };
  const child = spawn(program, launch.args, { stdio: 'inherit', env });
  const passOn = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of FORWARDED_SIGNALS) process.on(signal, passOn);
  async function end(): Promise<void> {
    await renewalEnded(lock);
    child.kill('SIGTERM');
    setTimeout(passOn, GRACE_MS, 'SIGKILL').unref();
  }
  stop.addEventListener('abort', () => void end());
  try {
    return await exitCode(child);
  } finally {
    for (const signal of FORWARDED_SIGNALS) process.off(signal, passOn);
  }
}

/** Runs the user's own agent command on their terminal, unconfined, with its requests and tool calls behind the gateway. */
export async function guardSession(request: GuardRequest): Promise<GuardOutcome> {
  const { command, maxTokens, maxDurationMs, auditPath, upstream, policy } = request;
  const [typed = '', ...args] = command;
  const vendor = vendorOf(typed);
  const found = typed.includes('/') ? resolve(typed) : installedProgram(vendor);
  // npm's wrapper script would not pass on a SIGKILL.
  const program = vendor.nativeProgram?.(realpathSync.native(found)) ?? found;
  const config = await vendor.readConfig({ command: { program, args }, upstream });
  await config.renewIfExpiring();

  const scratch = mkdtempSync(join(tmpdir(), 'fak-guard-'));
  const closers: (() => unknown)[] = [() => rmSync(scratch, { recursive: true, force: true })];
  try {
    const audit = openAuditLog(auditPath ?? join(scratch, 'audit.jsonl'));
    closers.unshift(() => audit.close());
    const spend = new Spend();
    let halt: Halt | undefined;
    const gateway = await startGateway({
      cap: new TokenCap({ limit: maxTokens }),
      audit,
      policy,
      waitForQuota: false,
      onEvent: (event) => spend.record(event),
      onHalt(reason) {
        halt = reason;
      },
    });
    closers.unshift(() => gateway.close());
    const endpoint = gateway.admit({ ...config.route, caller: { role: 'guard' }, wire: vendor.wire });
    const launch = await config.guard({ endpoint, program, scratch });

    const stopper = new AbortController();
    endpoint.bypassed.addEventListener('abort', () => stopper.abort());
    if (maxDurationMs !== undefined) {
      const timer = awakeTimeout(() => stopper.abort(), maxDurationMs);
      closers.unshift(timer.cancel);
    }
    const code = await runOnTerminal(program, launch, stopper.signal, config.renewalLock);
    if (!endpoint.bypassed.aborted) return { code, outOfTime: stopper.signal.aborted, spend, halt };
    return { code: EXIT.failure, outOfTime: false, spend, halt: { detail: bypassDetail(vendor.title) } };
  } finally {
    for (const close of closers) await close();
  }
}
