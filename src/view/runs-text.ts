import type { RunsAndWaves } from '../batch/wave/list.ts';
import type { Health } from '../status/health.ts';
import type { RunRow } from '../status/list.ts';
import { grouped, oneLine, plural } from '../support/text.ts';
import type { Verdict } from '../verify/records.ts';
import { compact, duration, localTime, percent } from './figures.ts';
import { type Paint, paintFor } from './paint.ts';
import { STATE_ICONS, VERDICT_ICONS } from './status-icons.ts';
import { widest } from './text-layout.ts';
import { shortRunId } from './wording.ts';

const NO_RUNS = 'No runs yet. Start one with: fak run "TASK" --check "COMMAND"\n';
const VERDICTS = Object.keys(VERDICT_ICONS) as Verdict[];
const MOST_DAYS = 14;
const BAR_WIDTH = 24;

type ListedRow = Omit<RunRow, 'stopped' | 'ref'> & { stopped: string | null };

/** Newest first. A wave is one row, in place of the runs of its items. */
function rowsOf({ runs, waves = [] }: RunsAndWaves): ListedRow[] {
  const ofWaves = new Set(waves.flatMap((wave) => wave.runs));
  const rows = [
    ...runs.filter(({ run_id }) => !ofWaves.has(run_id)),
    ...waves.map((wave) => ({ ...wave, run_id: wave.wave_id })),
  ];
  return rows.sort((a, b) => Number(a.launched_at < b.launched_at) - Number(a.launched_at > b.launched_at));
}

/** One line for each run. A terminal gets the start of each id, which every command takes. */
export function listText(stored: RunsAndWaves, stream: NodeJS.WriteStream = process.stdout): string {
  const runs = rowsOf(stored);
  if (runs.length === 0) return NO_RUNS;
  const paint = paintFor(stream);
  const rows = runs.map((run) => {
    const { sign, tone } = run.state === 'running' ? STATE_ICONS.working : VERDICT_ICONS[run.verdict];
    const word = run.stopped ?? (run.state === 'finished' ? run.verdict : run.state);
    const id = oneLine(stream.isTTY ? shortRunId(run.run_id) : run.run_id);
    return { ...run, id, tone, outcome: `${sign} ${word}` };
  });
  const idWidth = widest(rows.map(({ id }) => id));
  const outcomeWidth = widest(['OUTCOME', ...rows.map(({ outcome }) => outcome)]);
  const figures = (started: string, time: string, tokens: string): string =>
    `${started.padEnd(11)} ${time.padStart(6)} ${tokens.padStart(6)}`;
  const head = `${'RUN'.padEnd(idWidth)}  ${'OUTCOME'.padEnd(outcomeWidth)}  ${figures('STARTED', 'TIME', 'TOKENS')}  `;
  const room = stream.isTTY ? Math.max(10, stream.columns - head.length) : 100;
  const lines = rows.map(({ id, tone, outcome, launched_at, wall_ms, counted_tokens, task }) => {
    const facts = figures(
      launched_at && localTime(launched_at),
      duration(wall_ms),
      counted_tokens ? compact(counted_tokens) : '-',
    );
    return `${id.padEnd(idWidth)}  ${paint(tone, outcome.padEnd(outcomeWidth))}  ${paint('quiet', facts)}  ${oneLine(task, room)}`;
  });
  return `${[paint('quiet', `${head}TASK`), ...lines].join('\n')}\n`;
}

export function healthText(health: Health, stream: NodeJS.WriteStream = process.stdout): string {
  if (health.runs === 0) return NO_RUNS;
  const { runs, verdicts, days, models, repairs, tokens_per_verified_run: perRun } = health;
  const paint = paintFor(stream);
  const part = (title: string, rows: [name: string, text: string][]): string => {
    const width = widest(rows.map(([name]) => name));
    const lines = rows.map(([name, text]) => `  ${name.padEnd(width)}  ${text}\n`);
    return rows.length > 0 ? `${paint('strong', title)}\n${lines.join('')}` : '';
  };
  const counted = (counts: Record<string, number>): [string, string][] =>
    Object.entries(counts)
      .sort(([, a], [, b]) => b - a)
      .map(([name, count]) => [oneLine(name), grouped(count)]);
  const share = (some: number, all: number, noun: string): string =>
    `${grouped(some)} of ${plural(all, noun)} (${percent(some, all)})`;
  const recent = days.slice(-MOST_DAYS);
  const busiest = Math.max(...recent.map((day) => VERDICTS.reduce((sum, verdict) => sum + day.verdicts[verdict], 0)));
  const tokenRows: [string, string][] = [
    ['in all', grouped(health.counted_tokens)],
    ['for each verified run', perRun === null ? 'none is verified yet' : `${grouped(perRun)}, failed runs included`],
  ];

  return [
    part(
      `${share(verdicts.verified, runs, 'run')} verified`,
      VERDICTS.filter((verdict) => verdicts[verdict] > 0).map((verdict) => [verdict, grouped(verdicts[verdict])]),
    ),
    part(
      days.length > MOST_DAYS ? `The last ${MOST_DAYS} days with runs (UTC)` : 'By day (UTC)',
      recent.map(({ day, verdicts }) => [oneLine(day), dayBar(verdicts, Math.min(1, BAR_WIDTH / busiest), paint)]),
    ),
    part(
      'False claims: a worker said "done", and the evidence said otherwise',
      models.map(({ model, claims, false_claims }) => [oneLine(model, 60), share(false_claims, claims, 'claim')]),
    ),
    part('Assignments that stayed rejected', counted(health.rejections)),
    part('Runs that are stopped', counted(health.stops)),
    part('Repairs', repairs.tried > 0 ? [['helped', share(repairs.helped, repairs.tried, 'repair')]] : []),
    part('Counted tokens', health.counted_tokens > 0 ? tokenRows : []),
  ]
    .filter(Boolean)
    .join('\n');
}

/** A sign for each run, or for each few on a busy day, and then the numbers. */
function dayBar(verdicts: Health['verdicts'], scale: number, paint: Paint): string {
  const present = VERDICTS.filter((verdict) => verdicts[verdict] > 0);
  const signs = present.map((verdict) => {
    const { sign, tone } = VERDICT_ICONS[verdict];
    return paint(tone, sign.repeat(Math.ceil(verdicts[verdict] * scale)));
  });
  return `${signs.join('')}  ${paint('quiet', present.map((verdict) => `${verdicts[verdict]} ${verdict}`).join(', '))}`;
}
