import { delimiter, join } from 'node:path';
import { findProgram } from '../support/installation.ts';
import { printable } from '../support/text.ts';
import type { TestReport } from './report.ts';
import type { EndedCheck, StartingCheck } from './runner.ts';

const FILTER_LENGTH = 8000;
const MESSAGE_LINES = 12;
const MESSAGE_LENGTH = 1500;

/**
 * The variables that put `probes/stand-ins/PROGRAM` before the real program. A missing program stays missing.
 * `filters` select the tests in question. One that no variable can hold is left out, so that more tests run.
 */
export function standInVariables(
  program: string,
  check: StartingCheck,
  filters: Record<string, string> = {},
): Record<string, string> {
  const path = check.env.PATH ?? '';
  const fits = (filter: string): boolean => filter.length <= FILTER_LENGTH && !filter.includes('\0');
  return {
    ...Object.fromEntries(Object.entries(filters).filter(([, filter]) => fits(filter))),
    FAK_ROOT: check.root,
    ...(check.options.keepGoing && { FAK_KEEP_GOING: 'yes' }),
    ...(findProgram(program, path) && { PATH: join(check.probes, 'stand-ins', program) + delimiter + path }),
  };
}

/** The files that a stand-in wrote about one process. Their names differ only in the extension. */
export class Recording {
  readonly #check: EndedCheck;
  readonly #names: ReadonlySet<string>;
  readonly #stem: string;

  constructor(check: EndedCheck, names: ReadonlySet<string>, stem: string) {
    this.#check = check;
    this.#names = names;
    this.#stem = stem;
  }

  /** Each time that a runner was started. */
  static of(runner: string, check: EndedCheck): Recording[] {
    return new Recording(check, new Set(check.reportNames('')), runner).children('args');
  }

  /** The processes under this one that wrote a file with this extension. */
  children(extension: string): Recording[] {
    return [...this.#names]
      .filter((name) => name.startsWith(`${this.#stem}.`) && name.endsWith(`.${extension}`))
      .map((name) => new Recording(this.#check, this.#names, name.slice(0, -extension.length - 1)));
  }

  has(extension: string): boolean {
    return this.#names.has(`${this.#stem}.${extension}`);
  }

  text(extension: string): string {
    return this.has(extension) ? this.#check.readReport(`${this.#stem}.${extension}`) : '';
  }

  lines(extension: string): string[] {
    return this.text(extension).split('\n').filter(Boolean);
  }

  /** The files that `keep_written` kept. */
  keptFiles(extension: string): { path: string; text: string }[] {
    const kept = this.text(extension).matchAll(/\0([^\0]*)\0([^\0]*)/g);
    return [...kept].map(([, path = '', text = '']) => ({ path, text }));
  }

  /** What it printed on both streams, without colours. */
  output(): string {
    return printable(`${this.text('out')}\n${this.text('err')}`);
  }

  /** Undefined if it was ended from outside. */
  get exitCode(): number | undefined {
    const [code] = this.lines('exit');
    return code === undefined ? undefined : Number(code);
  }
}

/** The start of a message, or undefined for an empty one. */
export function fewLines(text: string): string | undefined {
  const start = printable(text.trim().slice(0, MESSAGE_LENGTH));
  return start.split('\n').slice(0, MESSAGE_LINES).join('\n').trim() || undefined;
}

/** Makes sure that a runner which failed, or never ended, has a report that says so. */
export function explainExit(report: TestReport, run: Recording, reason: () => string): TestReport {
  const [runner] = report.runners;
  const explained =
    report.tests.some(({ status }) => status === 'failed') ||
    report.unloaded.length + report.cutShort.length + report.otherFailures.length > 0;
  if (run.exitCode === undefined) report.cutShort.push(`${runner} ended before its report did.`);
  else if (run.exitCode !== 0 && !explained) {
    report.otherFailures.push(fewLines(reason()) ?? `${runner} exited with ${run.exitCode}.`);
  }
  return report;
}
