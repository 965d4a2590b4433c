import { shortDigest } from '../support/digest.ts';
import type { Task, WorkClass } from './task.ts';

// The class of a text is part of the plan's format, so these match anywhere in it, inside words too.
const NEVER_TRIVIAL = / and | then |multi-step|parallel|unattended|overnight|backlog|workflow/;
const PARALLEL = /parallel|concurrent|independent|fan ?out|fleet|wave/;
const LONG_RUNNING = /unattended|overnight|all night|backlog|drain/;
const STEPWISE = /multi-?step|multiple steps| and then /;
const ACTION =
  /add|audit|build|continue|dogfood|fix|implement|inspect|measure|produce|run|ship|summarize|test|verify|write/;

/** Trims Unicode's white space, which is not quite JavaScript's. The id of a task depends on the difference. */
export function trimSpace(text: string): string {
  return text.replace(/^\p{White_Space}+|(?<!\p{White_Space})\p{White_Space}+$/gu, '');
}

/** `toLowerCase` alone would turn İ into two characters. */
export function lowerCase(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase();
}

/** Whether this is the content of a task file, and not a task in words. Words may quote one in a code block. */
export function isTaskFile(content: string): boolean {
  const [beforeCode = ''] = content.split(/(?<=\S\s{1,9})^```/m, 1);
  return /\bschema\W{1,9}fak\Worchestration\Wtask|(^|")assignments"?:/m.test(beforeCode);
}

export function taskFromText(typed: string): Task {
  const text = trimSpace(typed);
  const id = `task-${shortDigest(text)}`;
  return { id, text, work_class: classify(lowerCase(text)) };
}

function classify(text: string): WorkClass {
  if (text.split(/\p{White_Space}+/u).length <= 4 && !NEVER_TRIVIAL.test(text)) return 'default';
  if (PARALLEL.test(text)) return 'grind';
  if (LONG_RUNNING.test(text)) return 'rigor';
  return STEPWISE.test(text) || text.split(' and ').length > 2 || isActionList(text) ? 'grind' : 'default';
}

function isActionList(text: string): boolean {
  const firstWord = (clause: string) => trimSpace(trimSpace(clause).replace(/^and /, '')).split(' ', 1).join();
  return text.split(/[,;]/).filter((clause) => ACTION.test(firstWord(clause))).length >= 3;
}
