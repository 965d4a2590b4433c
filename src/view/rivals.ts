import type { RivalStatus, Status } from '../status/schema.ts';
import { grouped, listed, oneLine, plural } from '../support/text.ts';
import { compact, duration } from './figures.ts';
import { type Icon, STATE_ICONS, VERDICT_ICONS } from './status-icons.ts';
import { type TextLayout, widest } from './text-layout.ts';
import { refName, shortRunId } from './wording.ts';

/** A rival's verdict, or why it has none. */
export function rivalOutcome({ state, stopped, verdict }: RivalStatus): Icon & { words: string } {
  if (state === 'finished') return { ...VERDICT_ICONS[verdict], words: verdict };
  if (state === 'stopped') return { ...STATE_ICONS.stopped, words: stopped ?? state };
  return { ...STATE_ICONS[state === 'running' ? 'working' : 'queued'], words: state };
}

const agentOf = ({ backend, model }: RivalStatus): string => oneLine(model ? `${backend}:${model}` : backend, 60);

/** What the rivals are set side by side in. A fact that is known of none is left out. */
export function rivalFacts({ rivals = [], choice }: Status): { name: string; values: string[] }[] {
  const counted = choice?.tests.counted ?? 0;
  const facts: Record<string, (rival: RivalStatus) => string | false | null> = {
    Agent: agentOf,
    Proof: ({ proof }) => proof,
    Tests: ({ tests_passed }) => counted > 0 && tests_passed !== null && `${tests_passed} of ${counted}`,
    Diff: ({ changed_lines }) => changed_lines !== null && plural(changed_lines, 'line'),
    Time: ({ elapsed_ms }) => elapsed_ms > 0 && duration(elapsed_ms),
    Tokens: ({ counted_tokens }) => counted_tokens > 0 && compact(counted_tokens),
  };
  return Object.entries(facts)
    .map(([name, of]) => ({ name, values: rivals.map((rival) => of(rival) || '') }))
    .filter(({ values }) => values.some(Boolean));
}

/** What the choice left out, or took from the reviewer. */
export function choiceNotes({ choice }: Status): string[] {
  const { copies = 0, unfit = 0 } = choice?.tests ?? {};
  const uncounted = [
    copies > 0 && `${grouped(copies)} that ${copies > 1 ? 'repeat' : 'repeats'} another`,
    unfit > 0 && `${grouped(unfit)} that ${unfit > 1 ? 'fit' : 'fits'} no other rival's code`,
  ].filter(Boolean);
  return [
    ...(uncounted.length > 0 ? [`Proving tests that were not counted: ${uncounted.join(', and ')}.`] : []),
    ...(choice?.review ? [`The reviewer's reason: ${choice.review}`] : []),
  ];
}

/** Why a rival that was not chosen fell short, if its row does not tell. */
export function shortfallOf({ chosen, state, proof, reason, tests_failing }: RivalStatus): string {
  if (tests_failing.length > 0) return `It fails ${listed(tests_failing, 3)}`;
  return !chosen && !proof && (state === 'finished' || state === 'stopped') ? reason : '';
}

/** For a status: one row for each rival. */
export function rivalLines(status: Status, { paint, labelled }: TextLayout): string[] {
  const { rivals } = status;
  if (!rivals) return [];
  const outcomes = rivals.map(rivalOutcome);
  const columns = [
    ['', ...rivals.map(({ rival }) => String(rival))],
    ['', ...outcomes.map(({ sign, words }) => `${sign} ${words}`)],
    ...rivalFacts(status).map(({ name, values }) => [name.toLowerCase(), ...values]),
    ['run', ...rivals.map(({ run_id }) => oneLine(shortRunId(run_id)))],
  ].map((cells) => cells.map((cell) => cell.padEnd(widest(cells))));
  const cellsOf = (row: number): string[] => columns.map((cells) => cells[row] ?? '');
  const rows = rivals.flatMap((rival, at) => {
    const [number, outcome = '', ...facts] = cellsOf(at + 1);
    const cells = [number, paint(outcomes[at]?.tone ?? 'quiet', outcome), ...facts];
    const row = `${rival.chosen ? paint('strong', '→') : ' '} ${cells.join('  ')}`;
    const shortfall = status.choice && shortfallOf(rival);
    return [row, ...(shortfall ? labelled(5, '', oneLine(shortfall, 300)) : [])];
  });
  const loser = rivals.find(({ chosen, ref }) => status.choice && !chosen && ref);
  const kept = loser && `Each one's work is kept, as at ${refName(loser.ref ?? '')}; see it with fak diff RUN.`;
  const notes = [...choiceNotes(status), ...(kept ? [kept] : [])].flatMap((note) =>
    labelled(2, '', oneLine(note, 1200)),
  );
  return [paint('strong', 'Rivals'), paint('quiet', `  ${cellsOf(0).join('  ')}`.trimEnd()), ...rows, ...notes];
}
