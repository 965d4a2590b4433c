// The policy stops an agent that is about to do something plainly destructive. It does not stop one that means to get
// round it: that is the sandbox's job. It sees tool calls only, and so not what a script or a Makefile runs in turn, a
// command that is put together from variables, or a line that Codex types into a shell that is already open.
import { readFileSync, statSync } from 'node:fs';
import { Script } from 'node:vm';
import stripJsonComments from 'strip-json-comments';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { memoised } from '../support/collections.ts';
import { errorMessage, usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { problemWithPattern, problemWithTool, toolNames } from './dead-rules.ts';
import { DEFAULT_POLICY } from './default-rules.ts';
import { commandLines } from './shell-commands.ts';

const MAX_POLICY_BYTES = 1024 * 1024;
/** A user's pattern may backtrack without end, which would block the gateway. */
const JUDGING_LIMIT_MS = 4000;

const PATCHED_FILE = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)/gm;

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
      const message = problemWithPattern(pattern);
      if (message) context.addIssue({ code: 'custom', message });
    } catch (error) {
      context.addIssue({ code: 'custom', message: errorMessage(error) });
    }
  });

const ArgRule = z
  .strictObject({
    /** The model is told the name and the reason. The audit log gets the name. */
    name: z.string().min(1).optional(),
    /** A tool's name in any case, several joined by `|`, or `*`. Both agents call their shell `Bash`. */
    tool: z.string().min(1),
    /** The field of the tool's input to test. */
    arg: z.string().trim().min(1),
    /** Tests each command of a script, as `commandLines` writes it, and not the script's text. */
    parse: z.literal('shell').optional(),
    deny_regex: Pattern,
    reason: z.string().optional(),
  })
  .superRefine(({ tool, arg }, context) => {
    const message = toolNames(tool)
      .map((name) => problemWithTool(name, arg))
      .find(Boolean);
    if (message) context.addIssue({ code: 'custom', message });
  });
type ArgRule = z.infer<typeof ArgRule>;

export const Policy = z.strictObject({
  version: z.literal('fak-policy/v1'),
  /** With either of these lists, a tool that neither names is denied. */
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
    return JSON.parse(stripJsonComments(new TextDecoder().decode(readFileSync(file)), { trailingCommas: true }));
  } catch (error) {
    throw badPolicy(file, errorMessage(error));
  }
}

function badPolicy(file: string, problem: string): Error {
  return usageError(
    `Cannot use the policy ${file}: ${oneLine(problem, 300)}. \`fak guard --dump-policy\` prints one to start from.`,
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

/** The texts of a call that a rule is about. */
function argumentTexts(rule: ArgRule, { tool, input }: ToolCall): string[] {
  const names = toolNames(rule.tool.toLowerCase());
  const isAbout = (name: string): boolean => names.includes(name) || names.includes('*');
  const fields = (input ?? {}) as Record<string, unknown>;
  // Codex has no Write or Edit. It changes files with a patch that names them.
  if (tool === 'apply_patch' && rule.arg === 'file_path' && (isAbout('write') || isAbout('edit'))) {
    return [...String(fields.command).matchAll(PATCHED_FILE)].map(([, path = '']) => path.trim());
  }
  const value = fields[rule.arg];
  if (value === undefined || !isAbout(tool.toLowerCase())) return [];
  return [typeof value === 'string' ? value : JSON.stringify(value)];
}

function firstDenial(policy: Policy, call: ToolCall): Denial | undefined {
  if (!isListed(policy, call.tool)) {
    return { rule: 'allow', reason: 'the policy does not list this tool', code: 'DEFAULT_DENY' };
  }
  const linesOf = memoised((script: string) => [...commandLines(script)]);
  for (const [index, rule] of policy.arg_rules.entries()) {
    const texts = argumentTexts(rule, call);
    const subjects = rule.parse ? texts.flatMap((text) => linesOf(text)) : texts;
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
    // Only a script's timeout can interrupt a regular expression.
    return new Script('judge()').runInNewContext({ judge }, { timeout: JUDGING_LIMIT_MS }) as Denial | undefined;
  } catch (error) {
    const reason =
      error instanceof SyntaxError
        ? `it cannot be read as bash (${oneLine(error.message, 100)})`
        : 'it is too long or too deeply nested to judge';
    return { rule: 'unreadable', reason, code: 'MALFORMED' };
  }
}
