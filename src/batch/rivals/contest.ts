// A contest is an ordinary run with other steps, so `wait`, `cancel` and `resume` need no code of their own for it.
// As in any run, each step first looks at what the journals have, so a resume starts here too.
import { type Choice, Score } from '../../journal/rivals.ts';
import type { Conclusion } from '../../run/conclude.ts';
import { promote } from '../../run/promote.ts';
import type { Run } from '../../run/run.ts';
import { withRunInNext } from '../../status/rivals.ts';
import { Stop } from '../../support/stop.ts';
import { listed } from '../../support/text.ts';
import { chooseWinner, type Winner } from './choice.ts';
import { compareRivals, isSoundRival, workOf } from './comparison.ts';
import { finishOf, Race, type Rival } from './race.ts';
import { reviewersPreference } from './tie-break.ts';

const NOTHING_COMPARED = { scores: [], tests: { counted: 0, copies: 0, unfit: 0 } };

function won({ rival, because, review }: Winner, unfinished: readonly Rival[] = []): Choice {
  const names = listed(unfinished.map(({ number }) => `rival ${number}`));
  const stopped = names && `; ${names} had stopped before a verdict`;
  return { rival, won: true, why: `Rival ${rival} was chosen: ${because}${stopped}.`, review, ...NOTHING_COMPARED };
}

/** A rival that has stopped may yet be sound, so the contest stops for the same reason. */
function stopOf(unfinished: readonly Rival[]): Stop {
  const stops = unfinished.flatMap(({ state }) => (state?.ending?.type === 'stopped' ? [state.ending] : []));
  const stop = stops.find(({ cause }) => cause !== 'cancelled') ?? stops[0];
  if (stop) return new Stop(stop.cause, stop.detail, stop.tail, stop.withheld);
  return new Stop('environment', `The journal of rival ${unfinished[0]?.number} was altered. Start a new run.`);
}

/** Work that is only unproved is closer to sound than work that was refuted, and any work is closer than none. */
function closestToSound(rivals: readonly Rival[]): Choice {
  const distance = (rival: Rival): number =>
    (finishOf(rival)?.outcome.verdict === 'refuted' ? 2 : 0) + (workOf(rival) ? 0 : 1);
  const { number } = rivals.reduce((best, rival) => (distance(rival) < distance(best) ? rival : best));
  const why = `No rival is sound, so none was chosen; this is the outcome of rival ${number}.`;
  return { rival: number, won: false, why, ...NOTHING_COMPARED };
}

async function choose(run: Run, race: Race): Promise<Choice> {
  const { rivals, first } = race;
  if (first) return won({ rival: first.number, because: 'it was the first to be verified' });
  const unfinished = rivals.filter((rival) => !finishOf(rival));
  const [only, second] = rivals.filter(isSoundRival);
  if (!only && unfinished.length > 0) throw run.stopper.stop ?? stopOf(unfinished);
  if (!only) return closestToSound(rivals);
  if (!second) return won({ rival: only.number, because: 'it is the only one that is sound' }, unfinished);

  run.journal.enter('comparing');
  const { finalists, tests } = await compareRivals(run, rivals);
  const counted = tests.counted.length;
  const winner = await chooseWinner(finalists, counted, (tied) => reviewersPreference(run, tied));
  return {
    ...won(winner, unfinished),
    scores: finalists.map((each) => Score.parse(each)),
    tests: { ...tests, counted },
  };
}

async function raceAndChoose(run: Run, race: Race): Promise<Choice> {
  const { journal, stopper, state } = run;
  const comparing: Promise<unknown>[] = [];
  journal.enter('working');
  // Those that have ended are compared while the others work, so that one that uses up the time holds up no choice.
  await race.run(() => {
    const isWorthIt = !state.settings.first && !stopper.signal.aborted && race.rivals.filter(isSoundRival).length > 1;
    if (isWorthIt) comparing.push(compareRivals(run, race.rivals).catch(() => {}));
  });
  if (comparing.length > 0 && !stopper.signal.aborted) journal.enter('comparing');
  await Promise.all(comparing);
  if (stopper.stop?.cause === 'cancelled') throw stopper.stop;
  const choice = await choose(run, race);
  journal.record({ type: 'chosen', ...choice });
  return choice;
}

/** Runs the rivals, chooses one, and ends with its outcome. */
export async function holdContest(run: Run): Promise<Conclusion> {
  const { group, state, location } = run;
  if (!group) throw new Error('A contest is always a member of a group');
  const race = new Race(run, group);
  if (state.choice?.won) await race.run();
  const choice = state.choice?.won ? state.choice : await raceAndChoose(run, race);
  const chosen = race.rivals[choice.rival - 1] as Rival;
  const finish = finishOf(chosen);
  if (!finish) throw stopOf([chosen]);
  const { outcome, result, proofs, checks, notices } = isSoundRival(chosen)
    ? await promote(run, chosen.location)
    : finish;
  return { type: 'finished', outcome: withRunInNext(outcome, location.id), result, proofs, checks, notices };
}
