import type { NextStep } from '../support/next-step.ts';
import { shellWord } from '../support/text.ts';

function wordsOf(step: NextStep): string[] {
  switch (step.action) {
    case 'list':
      return ['fak', 'ultracode', 'list'];
    case 'start_run':
      return ['fak', 'ultracode', 'run', '--help'];
    case 'review_working_tree':
      return ['git', 'status'];
    case 'merge':
      return ['git', 'merge', step.branch];
    case 'compare':
      return ['git', 'diff', step.commit.slice(0, 12), step.ref];
    default: {
      const options = Object.entries<string | true>({ ...(step.home && { home: step.home }), ...step.options });
      const flags = options.flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, value]));
      return ['fak', 'ultracode', step.action, step.run, ...flags];
    }
  }
}

/** A command line that works when it is pasted. It has the long form, which scripts know from a status's `next`. */
export function nextCommand(step: NextStep): string {
  return wordsOf(step).map(shellWord).join(' ');
}

export const shortCommand = (step: NextStep): string => nextCommand(step).replace(/^fak ultracode /, 'fak ');
