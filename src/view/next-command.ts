import type { NextStep, StepOptions } from '../support/next-step.ts';
import { shellWord } from '../support/text.ts';

function flagsOf(options: StepOptions): string[] {
  return Object.entries(options).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : [value].flat().flatMap((each) => [`--${name}`, each]),
  );
}

function wordsOf(step: Exclude<NextStep, { action: 'shell' }>): string[] {
  switch (step.action) {
    case 'list':
      return ['fak', 'ultracode', 'list'];
    case 'start_run':
      return ['fak', 'ultracode', 'run', '--help'];
    case 'review_working_tree':
      return ['git', 'status'];
    case 'answer':
      return [
        'fak',
        'ultracode',
        'message',
        step.text,
        ...flagsOf({ run: step.item_run, ...(step.home && { home: step.home }) }),
      ];
    case 'merge':
      return ['git', 'merge', step.branch];
    case 'compare':
      return ['git', 'diff', step.commit.slice(0, 12), step.ref];
    case 'verify':
      return ['fak', 'verify', ...(step.ref ? [step.ref] : []), ...flagsOf(step.options)];
    default:
      return [
        'fak',
        'ultracode',
        step.action,
        step.run,
        ...flagsOf({ ...(step.home && { home: step.home }), ...step.options }),
      ];
  }
}

/** A command line that works when it is pasted. It has the long form, which scripts know from a status's `next`. */
export function nextCommand(step: NextStep): string {
  if (step.action === 'shell') return step.command;
  return wordsOf(step).map(shellWord).join(' ');
}

export const shortCommand = (step: NextStep): string => nextCommand(step).replace(/^fak ultracode /, 'fak ');
