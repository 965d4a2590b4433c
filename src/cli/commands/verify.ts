import { verifyChange } from '../../app/verify/verify-change.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import type { StepOptions } from '../../support/next-step.ts';
import { nextCommand } from '../../view/next-command.ts';
import { openVerificationProgress } from '../../view/verification-progress.ts';
import { interruptible } from '../interruption.ts';
import { environmentOptions, launchOptions, layerOf, queueOption } from '../launch-options.ts';
import { type Flags, jsonOption, toggle, underHeading } from '../options.ts';
import { printJson, printNote } from '../output.ts';

const { base, check, reviewer, upstream, holdout } = launchOptions;

export const usage = '[REF] [flags]';
export const examples = [
  ['fak verify', 'Judge your working tree against the default branch, with the tests that it has'],
  ['fak verify feature --check "make test"', 'Judge a branch with your own command'],
  ['fak verify --allow-unproved --markdown', 'In CI: pass unless something broke, and write a comment'],
];
export const options = {
  ...underHeading('What is judged', {
    base: { ...base, describe: 'Compare with this commit (default: where the change left the default branch)' },
    check: { ...check, describe: "A command that must pass (repeatable; default: the base's fak.yaml, or its tests)" },
    holdout,
    'edits-checks': toggle('Accept tests that the change rewrites or removes'),
    'allow-failing': launchOptions['allow-failing'],
    'allow-unproved': toggle('Exit 0 if nothing broke, even though no test shows the change'),
    'require-proof': launchOptions['require-proof'],
    'check-timeout': launchOptions['check-timeout'],
    'check-concurrency': launchOptions['check-concurrency'],
  }),
  ...underHeading('A review, which costs tokens', { reviewer, upstream, 'max-tokens': launchOptions['max-tokens'] }),
  ...environmentOptions,
  ...queueOption,
  markdown: toggle('Print Markdown, for a pull request'),
  ...jsonOption,
};
export const maxPositionals = 1;

/** The flags that decide the verdict, as they would be typed again. */
function asTyped({ json: _json, markdown: _markdown, ...flags }: Flags<typeof options>): StepOptions {
  const { reviewer: who, 'check-timeout': timeoutMs } = flags;
  const typed = {
    ...flags,
    reviewer: who && [who.backend, who.model].filter(Boolean).join(':'),
    'check-timeout': timeoutMs && `${Math.ceil(timeoutMs / 1000)}s`,
  };
  const given = Object.entries(typed).filter(([, value]) => value !== undefined && value !== false);
  return Object.fromEntries(given.map(([name, value]) => [name, value === true ? true : [value].flat().map(String)]));
}

export async function run(flags: Flags<typeof options>, [ref]: string[]): Promise<number> {
  if (flags.json && flags.markdown) throw usageError('Choose one of --json and --markdown.');
  const progress = await openVerificationProgress(process.stderr);
  const verification = await interruptible((signal) =>
    verifyChange({
      ref,
      settings: layerOf(flags),
      options: asTyped(flags),
      signal,
      onChecks: progress?.onChecks,
      onWaiting: progress?.onWaiting ?? printNote,
    }),
  ).finally(progress?.close);
  const { outcome } = verification;
  if (flags.json)
    printJson({ ...verification, outcome: { ...outcome, next: outcome.next && nextCommand(outcome.next) } });
  else if (flags.markdown)
    process.stdout.write((await import('../../view/verification-markdown.ts')).verificationMarkdown(verification));
  else process.stdout.write((await import('../../view/verification-text.ts')).verificationText(verification));
  const isLetThrough = outcome.unproved && flags['allow-unproved'];
  return outcome.verdict === 'verified' || isLetThrough ? EXIT.ok : EXIT[outcome.verdict];
}
