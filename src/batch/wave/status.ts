// A wave's status, from its record and its items' runs. Nothing here reads a file.

import type { Landing } from '../../journal/landing-records.ts';
import { stepFor } from '../../journal/layout.ts';
import type { Settings } from '../../plan/settings.ts';
import { higherCap } from '../../status/outcome.ts';
import { budgetOfAll } from '../../status/tokens.ts';
import type { NextStep } from '../../support/next-step.ts';
import { plural } from '../../support/text.ts';
import type { ItemRun } from './item-run.ts';
import { slotsOf } from './item-task.ts';
import { outcomeOf, type WaveFacts } from './outcome.ts';
import type { PlannedItem, WavePlan } from './record.ts';
import { type ItemStatus, type Need, WAVE_SCHEMA, type WaveStatus } from './schema.ts';
import { isDelivered, type Standing, standingsOf } from './standing.ts';

function queued({ id, title, after }: PlannedItem): ItemStatus {
  return {
    id,
    title,
    after,
    state: 'queued',
    verdict: null,
    run_id: null,
    ref: null,
    landed: null,
    pull_request: null,
    proof: null,
    stopped: null,
    reason: null,
    tail: null,
    needs: null,
    questions: [],
    changed_tests: [],
    notices: [],
    changed_files: 0,
    action: null,
    counted_tokens: 0,
    elapsed_ms: 0,
    next: null,
  };
}

function needOf(run: ItemRun, isUndelivered: boolean): Need | null {
  if (run.questions.length > 0) return 'question';
  if (isUndelivered) return 'not_delivered';
  if (run.changed_tests.length > 0) return 'changed_tests';
  return run.verdict === 'verified' ? null : 'failure';
}

/** Why a verified item has not landed, whether the wave or the user tried that. */
function obstacleTo({ state }: WaveFacts, item: string, run: ItemRun): Partial<Landing> | undefined {
  if (run.verdict !== 'verified' || isDelivered(state.plan.delivery, run)) return undefined;
  const reason = state.undelivered.get(item);
  if (run.landing && run.landing.state !== 'landed' && (reason || !run.landing.stopped)) return run.landing;
  return reason === undefined ? undefined : { reason };
}

/** While the wave is going, no other process can resume or land one of its runs. */
function nextMeanwhile({ location }: ItemRun, need: Need): NextStep {
  const { run, home } = stepFor(location, 'report');
  if (need === 'question') return { action: 'answer', item_run: run, home, text: 'Decide as you think best.' };
  return stepFor(location, need === 'changed_tests' ? 'diff' : 'logs');
}

function finishedFacts(facts: WaveFacts, item: string, run: ItemRun): Partial<ItemStatus> {
  const { verdict, proof, stopped, questions, changed_tests, notices, result, landed, pull_request } = run;
  const obstacle = obstacleTo(facts, item, run);
  const needs = needOf(run, obstacle !== undefined);
  const { reason = run.reason, tail = run.tail, next = run.next } = obstacle ?? {};
  // Only a higher cap for the wave makes an item's share larger.
  const needsCap = (obstacle?.stopped ?? stopped) === 'token_cap';
  const raiseCap = stepFor(facts.location, 'resume', { 'max-tokens': higherCap(facts.group.settings.max_tokens) });
  const fromRun = { verdict, proof, stopped, questions, changed_tests, notices, landed, pull_request };
  return {
    ...fromRun,
    reason,
    tail,
    needs,
    state: 'finished',
    ref: result?.ref ?? null,
    next: needs && (facts.isRunning ? nextMeanwhile(run, needs) : needsCap ? raiseCap : next),
  };
}

function itemStatus(facts: WaveFacts, standing: Standing): ItemStatus {
  const { item, run } = standing;
  const { counted_tokens, cost } = budgetOfAll(facts.spends.get(item.id) ?? [], facts.group.settings);
  const { location, changed_files = 0, elapsed_ms = 0, action = null } = run ?? {};
  const known = { ...queued(item), run_id: location?.id ?? null, changed_files, counted_tokens, cost, elapsed_ms };
  switch (standing.kind) {
    case 'finished':
      return { ...known, ...finishedFacts(facts, item.id, standing.run) };
    case 'blocked':
      return { ...known, state: 'blocked', reason: standing.reason, tail: standing.tail ?? null, needs: 'blocked' };
    case 'working':
      return { ...known, state: 'working', action };
    default:
      return known;
  }
}

/** The status of a wave that has not started. */
export function plannedStatus(plan: WavePlan, settings: Settings): WaveStatus {
  const { source, finished, items, skipped, warnings, delivery, onto = null } = plan;
  const outcome: WaveStatus['outcome'] =
    items.length > 0
      ? { verdict: 'unverified', reason: `${plural(items.length, 'item')} planned, and none started.`, next: null }
      : { verdict: 'verified', reason: 'There is no open item, so there is nothing to do.', next: null };
  return {
    schema: WAVE_SCHEMA,
    wave_id: null,
    state: items.length > 0 ? 'planned' : 'finished',
    outcome,
    stopped: null,
    stop_tail: null,
    source: { name: source.name, format: source.format, finished },
    delivery,
    onto,
    slots: slotsOf(settings),
    checks: settings.project_checks,
    launched_at: null,
    elapsed_ms: 0,
    budget: budgetOfAll([], settings),
    items: items.map(queued),
    skipped,
    warnings,
  };
}

export function waveStatus(facts: WaveFacts): WaveStatus {
  const { location, state, group, runs, spends, isRunning, isAltered } = facts;
  const { settings } = group;
  const working = { has: (item: string) => runs.get(item)?.isRunning === true };
  const items = [...standingsOf(state, runs, working).values()].map((standing) => itemStatus(facts, standing));
  const stop = state.ending?.stop;
  const stopped = isRunning || isAltered ? null : state.ending ? (stop?.cause ?? null) : 'crashed';
  const budget = budgetOfAll([...spends.values()].flat(), settings);
  return {
    ...plannedStatus(state.plan, settings),
    wave_id: location.id,
    state: isRunning ? 'running' : stopped || isAltered ? 'stopped' : 'finished',
    outcome: outcomeOf(facts, items, budget),
    stopped,
    stop_tail: stop?.tail ?? null,
    checks: [...settings.project_checks, ...(state.baseline?.found ?? [])],
    launched_at: new Date(state.launchedAt).toISOString(),
    elapsed_ms: state.elapsedMs(isRunning ? Date.now() : undefined),
    budget,
    items,
    warnings: [...group.warnings, ...state.warnings],
  };
}
