import { verifyChange } from '../../app/verify/verify-change.ts';
import { EXIT, usageError } from '../../support/errors.ts';
import type { StepOptions } from '../../support/next-step.ts';
import { openVerificationProgress } from '../../view/verification-progress.ts';
import { interruptible } from '../interruption.ts';
import { environmentOptions, launchOptions, layerOf, queueOption } from '../launch-options.ts';
import { describedAs, type Flags, jsonOption, toggle, underHeading } from '../options.ts';
import { exitCodeOf, printJson, printNote, withCommand } from '../output.ts';

const { base, check, reviewer, upstream, holdout } = launchOptions;

export const usage = '[REF] [flags]';
export const details = `
It runs the project's tests with and without the change, in a sandbox, and names the tests that prove the change and
those that it broke, rewrote or lost. It changes no file, branch or commit.

REF is a branch, a tag or a commit. Without one, the change is your working tree with its uncommitted work.

Exit: 0 verified, 5 refuted, 6 unverified, 1 or 2 if nothing was judged.`;
export const examples = [
  ['fak verify', 'Judge your working tree against the default branch, with the tests that it has'],
  ['fak verify feature --check "make test"', 'Judge a branch with your own command'],
  ['fak verify --allow-unproved --markdown', 'In CI: pass unless something broke, and write a comment'],
];
export const options = {
  ...underHeading('What is judged', {
    base: describedAs(base, 'Compare with this commit (default: where the change left the default branch)'),
    check: describedAs(check, "A command that must pass (default: those of the base's fak.yaml, or else its tests)"),
    holdout: describedAs(holdout, 'More tests: a directory outside the repository, laid over the change'),
    'edits-checks': toggle('Accept tests that the change rewrites or removes'),
    'allow-failing': launchOptions['allow-failing'],
    'allow-unproved': toggle('Exit 0 if nothing broke, even though no test shows the change'),
    'require-proof': launchOptions['require-proof'],
    'check-timeout': launchOptions['check-timeout'],
    'check-concurrency': launchOptions['check-concurrency'],
  }),
  ...underHeading('A review, which costs tokens', {
    reviewer: describedAs(reviewer, 'Also have codex or claude read the diff (default: nobody)'),
    upstream,
    'max-tokens': describedAs(launchOptions['max-tokens'], "The reviewer's cap, such as 200k (default: 65,536)"),
  }),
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
  if (flags.json) printJson({ ...verification, outcome: withCommand(outcome) });
  else if (flags.markdown)
    process.stdout.write((await import('../../view/verification-markdown.ts')).verificationMarkdown(verification));
  else process.stdout.write((await import('../../view/verification-text.ts')).verificationText(verification));
  const isLetThrough = outcome.unproved && flags['allow-unproved'];
  return isLetThrough ? EXIT.ok : exitCodeOf(verification);
}
