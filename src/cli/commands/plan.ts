import { type LaunchRequest, preparePlan } from '../../app/launch-request.ts';
import { formatPlan } from '../../plan/format-plan.ts';
import type { Plan } from '../../plan/plan.ts';
import { PLAN_SCHEMA } from '../../plan/resolve.ts';
import { EXIT, FakError, usageError } from '../../support/errors.ts';
import { goJson } from '../../support/json.ts';
import { launchInput, launchOptions } from '../launch-options.ts';
import { type Flags, text, toggle, underHeading } from '../options.ts';
import { printWarning } from '../output.ts';

export const usage = '(--task FILE | --task-text TEXT) [flags]';
export const details = `
Without --launch it starts nothing and writes nothing. The profile sets the default limits: off has one agent and
4,096 tokens, ultracode has the defaults below, and auto chooses by the task's words.`;
export const examples = [
  ['fak orchestration plan --task-text "Fix the typo in the README"', 'Let the text pick the profile'],
  ['fak orchestration plan --profile ultracode --task task.yaml --json', 'Print the whole plan for a task file'],
];
export const options = {
  ...launchOptions,
  ...underHeading('The plan', {
    profile: { ...text('NAME', 'off, auto or ultracode (default: auto)'), choices: ['off', 'auto', 'ultracode'] },
    launch: toggle('Start the run in the background, and print its id. A plan with one agent is declined'),
    selfcheck: toggle('Check that the plan survives its own schema; offline'),
  }),
};
export const flagsFirst = true;

export async function run(flags: Flags<typeof options>): Promise<number> {
  const { launch, selfcheck, json = false, profile = 'auto' } = flags;
  if (launch && selfcheck) throw usageError('--launch and --selfcheck exclude each other');
  const request = await preparePlan({
    ...(await launchInput(flags)),
    profile,
    skip: selfcheck ? ['project', 'user'] : [],
  });
  if (launch) return launchAndPrint(request, json);
  if (selfcheck) await checkRoundTrip(request.plan);
  process.stdout.write(json ? goJson(request.plan) : formatPlan(request.plan));
  return EXIT.ok;
}

async function launchAndPrint(request: LaunchRequest, json: boolean): Promise<number> {
  const { plan } = request;
  const launch = await (await import('../../app/launch-detached.ts')).launchDetached(request, printWarning);
  const { status, run_id, workers, decline_reason = '' } = launch;
  process.stdout.write(
    json
      ? goJson({ schema: 'fak.codex_orchestration_launch_result.v1', plan, launch })
      : `launch=${status} run_id=${run_id} workers=${workers?.length} decline=${decline_reason}\n${formatPlan(plan)}`,
  );
  return EXIT.ok;
}

async function checkRoundTrip(plan: Plan): Promise<void> {
  const printed = goJson(plan);
  const reread = (await import('../../plan/plan.ts')).Plan.safeParse(JSON.parse(printed));
  if (!reread.success || goJson(reread.data) !== printed) {
    throw new FakError('SELFCHECK FAIL: the plan changed on its way through its schema; install fak again');
  }
  process.stderr.write(`SELFCHECK PASS schema=${PLAN_SCHEMA} offline=true launched=0\n`);
}
