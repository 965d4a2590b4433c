import { readFileSync, statSync } from 'node:fs';
import { Script } from 'node:vm';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { errorMessage, usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { DEFAULT_POLICY } from './default-rules.ts';
import { commandLines } from './shell-commands.ts';

const MAX_POLICY_BYTES = 1024 * 1024;
/** A user's pattern may backtrack without end, which would block the gateway. */
const JUDGING_LIMIT_MS = 4000;

/** Takes the leading `(?i)` that policies written for Go's regular expressions use. */
function compile(pattern: string): RegExp {
  const [, flags, source = ''] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern) ?? [];
  return new RegExp(source, flags);
}

const Pattern = z
  .string()
  .min(1)
  .superRefine((pattern, context) => {
    try {
      compile(pattern);
    } catch (error) {
      context.addIssue({ code: 'custom', message: errorMessage(error) });
    }
  });

const ArgRule = z.strictObject({
  name: z.string().min(1).optional(),
  tool: z.string().min(1),
  arg: z.string().min(1),
  parse: z.literal('shell').optional(),
  deny_regex: Pattern,
  reason: z.string().optional(),
});
type ArgRule = z.infer<typeof ArgRule>;

export const Policy = z.strictObject({
  version: z.literal('fak-policy/v1'),
  allow: z.array(z.string()).optional(),
  allow_prefix: z.array(z.string()).optional(),
  arg_rules: z.array(ArgRule).default([]),
});
export type Policy = z.infer<typeof Policy>;

export interface ToolCall {
  tool: string;
  input: unknown;
}

export interface Denial {
  rule: string;
  reason: string;
  /** The audit log's word for it. */
  code: 'POLICY_BLOCK' | 'DEFAULT_DENY' | 'MALFORMED';
}

function readPolicyFile(file: string): unknown {
  try {
    if (statSync(file).size > MAX_POLICY_BYTES) throw new Error('it is larger than 1 MB');
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw badPolicy(file, errorMessage(error));
  }
}

function badPolicy(file: string, problem: string): Error {
  return usageError(
    `Cannot use the policy ${file}: ${oneLine(problem, 300)}. \`guard --dump-policy\` prints one to start from.`,
  );
}

/** The policy in a JSON file, which replaces the default one; without a file, the default. */
export function loadPolicy(file?: string): Policy {
  if (file === undefined) return Policy.parse(DEFAULT_POLICY);
  const parsed = Policy.safeParse(readPolicyFile(file));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length ? `${toDotPath(path)}: ${message}` : message,
  );
  throw badPolicy(file, problems.join('; '));
}

/** The text of a file that `loadPolicy` reads back as this policy. */
export function dumpPolicy(policy: Policy): string {
  return `${JSON.stringify(policy, null, 2)}\n`;
}

function isListed({ allow, allow_prefix }: Policy, tool: string): boolean {
  if (!allow && !allow_prefix) return true;
  return Boolean(allow?.includes(tool) || allow_prefix?.some((prefix) => tool.startsWith(prefix)));
}

function argumentText(rule: ArgRule, { tool, input }: ToolCall): string | undefined {
  if (rule.tool !== '*' && !rule.tool.toLowerCase().split('|').includes(tool.toLowerCase())) return undefined;
  const value = (input as Record<string, unknown> | null | undefined)?.[rule.arg];
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function firstDenial(policy: Policy, call: ToolCall): Denial | undefined {
  if (!isListed(policy, call.tool)) {
    return { rule: 'allow', reason: 'the policy does not list this tool', code: 'DEFAULT_DENY' };
  }
  const linesOfArgument = new Map<string, string[]>();
  for (const [index, rule] of policy.arg_rules.entries()) {
    const text = argumentText(rule, call);
    if (text === undefined) continue;
    const subjects = rule.parse ? (linesOfArgument.get(rule.arg) ?? [...commandLines(text)]) : [text];
    if (rule.parse) linesOfArgument.set(rule.arg, subjects);
    const pattern = compile(rule.deny_regex);
    if (subjects.some((subject) => pattern.test(subject))) {
      const reason = rule.reason ?? 'it matches a deny rule';
      return { rule: rule.name ?? `arg_rules[${index}]`, reason, code: 'POLICY_BLOCK' };
    }
  }
  return undefined;
}

/** Why a call may not run, or nothing when it may. A call that cannot be judged is denied. */
export function findDenial(policy: Policy, call: ToolCall): Denial | undefined {
  try {
    const judge = (): Denial | undefined => firstDenial(policy, call);
    return new Script('judge()').runInNewContext({ judge }, { timeout: JUDGING_LIMIT_MS }) as Denial | undefined;
  } catch (error) {
    const reason =
      error instanceof SyntaxError
        ? `it cannot be read as bash (${oneLine(error.message, 100)})`
        : 'it is too long or too deeply nested to judge';
    return { rule: 'unreadable', reason, code: 'MALFORMED' };
  }
}
