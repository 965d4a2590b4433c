import { join, resolve } from 'node:path';
import { type GuardOutcome, guardSession } from '../agents/guard-session.ts';
import { countedTokens } from '../gateway/events.ts';
import { totalUsage } from '../gateway/spend.ts';
import { readUserConfig } from '../plan/settings-files.ts';
import { parseDuration, parseName, parseTokens, parseUpstream } from '../plan/values.ts';
import { loadPolicy, type Policy } from '../policy/policy.ts';
import { EXIT } from '../support/errors.ts';
import { userDirectory } from '../support/files.ts';
import { grouped, plural, printable } from '../support/text.ts';
import { type Flags, value } from './options.ts';

/** The flags of every command that starts one agent under the guard. */
export const guardOptions = {
  'max-tokens': value('N', 'The cap on uncached input and output, such as 500k (default: none)', (count) =>
    parseTokens(count, 1),
  ),
  'max-duration': value('DURATION', 'End the agent after this long (default: no limit)', parseDuration),
  audit: value('FILE', 'The audit log, or "off" (default: a new file under ~/.local/state/fak)', parseName),
  upstream: value(
    'URL',
    "The provider's API base URL. No stored login is sent there (default: the agent's own)",
    parseUpstream,
  ),
  policy: value('FILE', 'Deny rules for tool calls, in place of the default ones', parseName),
};
type GuardFlags = Flags<typeof guardOptions>;

export async function chosenPolicy(flags: GuardFlags): Promise<Policy> {
  return loadPolicy(flags.policy ?? (await readUserConfig()).policy);
}

function newAuditPath(): string {
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return join(userDirectory('STATE'), 'guard', `${stamp}-${process.pid}.jsonl`);
}

function summary(
  { spend, halt, outOfTime }: GuardOutcome,
  cap: number | undefined,
  auditPath: string | undefined,
): string[] {
  const usage = totalUsage(spend.rows());
  const counted = countedTokens(usage);
  const over = cap !== undefined && counted > cap ? `, ${grouped(counted - cap)} over` : '';
  const spent = `${spend.estimated ? 'about ' : ''}${grouped(counted)}${cap === undefined ? '' : ` of ${grouped(cap)}`}`;
  return [
    ...(halt ? [`stopped: ${halt.detail}`] : []),
    ...(outOfTime ? ['stopped: --max-duration has passed'] : []),
    `spent ${spent} counted tokens${over} (input ${grouped(usage.input)}, of it cached ${grouped(usage.cached)}; output ${grouped(usage.output)})`,
    `${plural(spend.forwarded, 'request')} forwarded, ${spend.refused} refused; ${plural(spend.denied, 'tool call')} denied`,
    ...(auditPath ? [`audit log: ${auditPath}`] : []),
  ];
}

/** Runs the command under the guard, prints what it spent, and gives its exit code. */
export async function runGuarded(flags: GuardFlags, command: string[]): Promise<number> {
  const auditPath = flags.audit === 'off' ? undefined : resolve(flags.audit ?? newAuditPath());
  const outcome = await guardSession({
    command,
    maxTokens: flags['max-tokens'] ?? Number.POSITIVE_INFINITY,
    maxDurationMs: flags['max-duration'],
    auditPath,
    upstream: flags.upstream,
    policy: await chosenPolicy(flags),
  });
  const lines = summary(outcome, flags['max-tokens'], auditPath);
  process.stderr.write(lines.map((line) => `fak guard: ${printable(line)}\n`).join(''));
  // An interactive agent leaves with 0 when it is told to.
  return outcome.code || (outcome.outOfTime ? EXIT.failure : EXIT.ok);
}
