import type { Plan, Profile } from './plan.ts';
import type { WorkClass } from './task.ts';
import { lowerCase } from './task-text.ts';

type Route = Plan['resolved']['sol_route'];

const MODEL = 'gpt-5.6-sol';
const CONSULT = /consult pro|pro review|pro mode|reasoning\.mode=pro|reasoning mode pro/;
const PARALLEL =
  /all night|backlog|bulk|fan[ -]out|fleet|independent|(many|several) issues|multi[ -]agent|parallel|super[ -]loop|unattended|wave/;
const RIGOROUS =
  /architect|adversarial|ambiguous|audit|benchmark|correctness|critical|design|diagnos|hard root|invariant|mathemat|migrat|race|research|root cause|security|trade-off|uncertain|unknown|verify|witness/;

/** Advice on a model and its effort. A launch does not act on it. */
export function selectRoute(text: string, profile: Profile, workClass: WorkClass): Route {
  const words = lowerCase(text);
  if (profile === 'off') return route('standard', 'medium', 'orchestration is off, so one agent does the work');
  if (CONSULT.test(words)) {
    return {
      mode: 'pro',
      model: MODEL,
      reasoning_effort: 'xhigh',
      reasoning_mode: 'pro',
      multi_agent: false,
      consult_only: true,
      decision: 'the text asks for a consultation in pro mode',
    };
  }
  const rigorous = workClass === 'rigor' || RIGOROUS.test(words);
  if (profile === 'ultracode' || workClass === 'grind' || PARALLEL.test(words)) {
    return rigorous
      ? route('ultra', 'xhigh', 'the work can be shared out and needs care')
      : route('ultra', 'high', 'the work can be shared out');
  }
  return rigorous
    ? route('max', 'xhigh', 'the work needs care more than many hands')
    : route('standard', 'high', 'the work suits one agent');
}

function route(mode: Route['mode'], effort: Route['reasoning_effort'], decision: string): Route {
  return { mode, model: MODEL, reasoning_effort: effort, multi_agent: mode === 'ultra', decision };
}
