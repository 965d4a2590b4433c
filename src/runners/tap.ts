import type { Parser, Result } from 'tap-parser';
import { emptyReport, type TestReport, type TestResult } from './report.ts';
import type { Runner } from './runner.ts';
import { MAX_REPORT_MB } from './untrusted-directory.ts';

const MAX_LINES = 1_000_000;
const MAX_LINE_LENGTH = 10_000;

const VERSION = /^TAP version \d+$/i;
const PLAN = /^1\.\.(\d+)(?:\s+#.*)?$/;
const POINT = /^(?:not )?ok(?: (\d+))?(?: |$)/;
const DETAIL = /^(?:#| {2}|Bail out!)/;
/** What `prove -v` prints before each file's stream. */
const FILE_HEADING = /^(\S+) \.{2,} ?$/;
const MAY_START_STREAM = /^(?:TAP version |1\.\.\d|(?:not )?ok 1\b|# Subtest|\S+ \.\.)/m;

interface Stream {
  file: string;
  lines: string[];
  versioned: boolean;
  planned?: number;
  points: number;
  overflowed?: boolean;
}

const isComplete = ({ planned, points }: Stream): boolean => planned !== undefined && points >= planned;

/** Any program may print "ok 1". It takes a version line, or a plan with a test, to be TAP. */
const isTap = ({ versioned, planned, points }: Stream): boolean => versioned || (planned !== undefined && points > 0);

function resultOf(point: Result, file: string, heading: string): TestResult {
  const name = [heading, point.fullname || `test ${point.id}`].filter(Boolean).join(' > ');
  const reason = point.skip || point.todo;
  if (reason) return { file, name, status: 'skipped', ...(reason === true ? {} : { message: reason }) };
  if (point.ok) return { file, name, status: 'passed' };
  const details = ['message', 'error', 'operator', 'expected', 'actual']
    .filter((key) => ['string', 'number', 'boolean'].includes(typeof point.diag?.[key]) && point.diag[key] !== '')
    .map((key) => `${key}: ${point.diag[key]}`);
  return { file, name, status: 'failed', message: details.join('\n') };
}

function reportOf(stream: Stream, parser: Parser): TestReport {
  const { file, lines, versioned, planned, points } = stream;
  const report = emptyReport('TAP');
  // Tape prints each test's name as a comment, and then its assertions. Elsewhere a comment explains a failure.
  const hasHeadings = versioned && /^# (?!Subtest)/.test(lines[1] ?? '');
  let heading = '';
  const follow = (level: Parser): void => {
    level.on('child', follow);
    level.on('assert', (point: Result) => report.tests.push(resultOf(point, file, heading)));
  };
  follow(parser);
  // Comments after a closing plan are the summary.
  parser.on('plan', () => report.tests.length > 0 && parser.removeAllListeners('comment'));
  parser.on('comment', (comment: string) => {
    const text = comment.slice(1).trim();
    const last = report.tests.at(-1);
    if (hasHeadings) heading = text;
    else if (last?.status === 'failed' && !text.startsWith('Subtest')) last.message += `\n${text}`;
  });
  for (const line of lines) parser.write(`${line}\n`);
  parser.end();

  const suite = file ? `The TAP output of ${file}` : 'The TAP output';
  if (stream.overflowed) report.cutShort.push(`${suite} is too long to read.`);
  else if (parser.bailedOut && report.tests.some(({ status }) => status === 'failed')) report.stoppedEarly = true;
  else if (parser.bailedOut) report.cutShort.push(`${suite} bailed out.`);
  else if (planned === undefined) report.cutShort.push(`${suite} ended before its plan.`);
  else if (planned !== points) report.cutShort.push(`${suite} has ${points} of the ${planned} tests in its plan.`);
  return report;
}

/** Picks the TAP streams out of a check's standard output, as it arrives. */
export class TapOutput implements Runner {
  readonly #streams: Stream[] = [];
  #current: Stream | undefined;
  #lines = 0;
  #length = 0;

  add(block: string): void {
    if (!this.#current && !MAY_START_STREAM.test(block)) return;
    for (const line of block.split(/\r?\n/)) this.#addLine(line.slice(0, MAX_LINE_LENGTH));
  }

  get #isFull(): boolean {
    return this.#lines > MAX_LINES || this.#length > MAX_REPORT_MB * 2 ** 20;
  }

  #begin(file = '', versioned = false): Stream {
    const last = this.#current;
    if (last && !isTap(last)) {
      this.#streams.pop();
      this.#lines -= last.lines.length;
      this.#length -= last.lines.join('').length;
    }
    const headedBy = last?.lines.length === 0 ? last.file : '';
    this.#current = { file: file || headedBy, lines: [], versioned, points: 0 };
    this.#streams.push(this.#current);
    return this.#current;
  }

  /** The stream to which a line belongs, with the line counted in it. */
  #streamFor(line: string): Stream | undefined {
    const current = this.#current;
    if (VERSION.test(line)) return this.#begin('', true);
    const plan = PLAN.exec(line);
    if (plan) {
      const stream = current && current.planned === undefined ? current : this.#begin();
      stream.planned = Number(plan[1]);
      return stream;
    }
    const point = POINT.exec(line);
    if (point) {
      const isExpected = current && (current.versioned || current.planned !== undefined) && !isComplete(current);
      if (point[1] === undefined && !isExpected) return undefined;
      const stream = point[1] === '1' && current?.points !== 0 ? this.#begin() : current;
      if (stream) stream.points += 1;
      return stream;
    }
    if (line.startsWith('# Subtest') && (!current || isComplete(current))) return this.#begin();
    const heading = FILE_HEADING.exec(line);
    if (heading && (!current || !current.versioned || isComplete(current))) {
      this.#begin(heading[1]);
      return undefined;
    }
    if (DETAIL.test(line)) return current;
    // What follows a whole stream and a line of other text is some other command's output.
    if (line && current && isComplete(current) && isTap(current)) this.#current = undefined;
    return undefined;
  }

  #addLine(line: string): void {
    if (this.#current?.overflowed && isTap(this.#current)) return;
    const stream = this.#streamFor(line);
    if (!stream) return;
    stream.overflowed ||= this.#isFull;
    if (stream.overflowed) return;
    // A copy, because a slice would keep the whole block in memory.
    stream.lines.push(Buffer.from(line).toString());
    this.#lines += 1;
    this.#length += line.length;
  }

  async read(): Promise<TestReport[]> {
    const streams = this.#streams.filter(isTap);
    if (streams.length === 0) return [];
    const { Parser } = await import('tap-parser');
    return streams.map((stream) => reportOf(stream, new Parser()));
  }
}
