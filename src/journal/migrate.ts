import type { Settings } from '../plan/settings.ts';
import type { NextStep } from '../support/next-step.ts';
import { type Proof, REJECTED_BY_CHECKS, type Verdict } from '../verify/records.ts';
import { isSound, weakestProof } from '../verify/verdict.ts';

export const FIRST_JOURNAL_SCHEMA = 'fak-journal/1';

/** The fields of a stored line that differ between the versions. */
interface StoredEntry {
  type?: string;
  assignment?: string;
  attempt?: number;
  basis?: unknown;
  shown?: unknown;
  rejections?: { assignment: string }[];
  outcome?: { verdict: Verdict; next: string | NextStep };
  proofs?: Record<string, Proof>;
  settings?: Settings;
}

/** Version 1 judged work again when a resume changed one of these. */
const rulesOf = (s: Settings): string =>
  JSON.stringify([
    s.setup,
    s.env,
    s.allow_ports,
    s.network,
    s.sandbox,
    s.check_timeout_ms,
    s.check_concurrency,
    s.edits_checks,
    s.review,
    s.reviewer,
  ]);

export type Migration = (stored: StoredEntry) => object;

/** Version 1 stored the next step as `git merge BRANCH` or `fak ultracode ACTION RUN --flag VALUE…`, quoted for a shell. */
function nextStepOf(commandLine: string): NextStep {
  const quotedWords = commandLine.match(/(?:'[^']*'|\\'|[^\s'])+/g) ?? [];
  const words = quotedWords.map((word) => word.replace(/'([^']*)'|\\(')/g, '$1$2'));
  if (words[0] === 'git') return { action: 'merge', branch: words[2] ?? '' };
  const [, , action, run, ...flags] = words;
  const pairs = flags.flatMap((flag, at) => (at % 2 === 0 ? [[flag.slice(2), flags[at + 1]]] : []));
  const { home, ...options } = Object.fromEntries(pairs);
  return { action, run, home, options } as NextStep;
}

/**
 * Takes the lines of a version 1 journal in order, and gives each in the current format. Version 1 named no attempt,
 * since every event was about its assignment's latest. Lines that a resume has added since are left as they are.
 */
export function migrateFirstVersion(): Migration {
  const latest = new Map<string | undefined, number | undefined>();
  let rules: string | undefined;
  return (stored) => {
    const { type, assignment, basis, shown, rejections, outcome, proofs = {}, settings } = stored;
    const rulesBefore = rules;
    rules = settings ? rulesOf(settings) : rules;
    if (type === 'attempt_started') latest.set(assignment, stored.attempt);
    return {
      attempt: latest.get(assignment),
      parents: basis,
      reconsider: rules === rulesBefore ? [] : REJECTED_BY_CHECKS,
      ...stored,
      shown: Array.isArray(shown) ? Object.fromEntries(shown.map((id) => [id, latest.get(id)])) : shown,
      rejections: rejections?.map((rejection) => ({ attempt: latest.get(rejection.assignment), ...rejection })),
      outcome:
        typeof outcome?.next === 'string'
          ? {
              ...outcome,
              next: nextStepOf(outcome.next),
              proof: isSound(outcome.verdict) ? weakestProof(Object.values(proofs)) : null,
            }
          : outcome,
    };
  };
}
