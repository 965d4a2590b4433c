import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { StartChoices, StartForm, Team } from '../protocol.ts';
import { apiPath, get, type Live, post, repeat, Unreachable } from './api.ts';
import { EffortBar } from './effort-bar.tsx';
import { Problem, useDraft, useSubmission } from './forms.tsx';
import { linkTo } from './navigation.ts';

const EMPTY: StartForm = {
  task: '',
  checks: '',
  backend: '',
  model: '',
  effort: '',
  cap: '',
  rivals: '3',
  team: 'usual',
};
const AGENTS: Record<string, string> = { codex: 'Codex', claude: 'Claude Code', command: 'Your command' };
const TEAMS: Record<Team, string> = {
  usual: 'Default',
  solo: 'One agent',
  rivals: 'Rivals: keep the best',
  read_only: 'Only read, and report',
};
const TYPING_PAUSE_MS = 250;
const RETRY_MS = 1000;
const REFRESH_MS = 60_000;

/** What can be chosen with this agent and model. It is asked for once the typing has paused. */
function useChoices({ backend, model }: StartForm): Live<StartChoices> {
  const [choices, setChoices] = useState<Live<StartChoices>>({});
  useEffect(() => {
    let stop = (): void => {};
    const ask = async (isStopped: () => boolean): Promise<number> => {
      const answer: Live<StartChoices> = await get<StartChoices>(apiPath('choices', { backend, model })).then(
        (value) => ({ value }),
        (error: Error) => ({ error }),
      );
      if (!isStopped()) setChoices(({ value }) => ({ value, ...answer }));
      return answer.error ? RETRY_MS : REFRESH_MS;
    };
    const timer = setTimeout(() => (stop = repeat(ask)), model ? TYPING_PAUSE_MS : 0);
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [backend, model]);
  return choices;
}

export function NewRun(): VNode {
  const [form, setForm] = useDraft('new run', EMPTY);
  const { value: choices, error: refusal } = useChoices(form);
  const taskField = useRef<HTMLTextAreaElement>(null);
  useEffect(() => taskField.current?.focus(), []);
  // A level that was chosen for another model may not exist for this one.
  const effort = choices?.efforts.includes(form.effort) ? form.effort : '';
  const { isBusy, error, handlers } = useSubmission(async () => {
    const { id } = await post<{ id: string }>('start', { ...form, effort });
    setForm({ ...form, task: '' });
    location.hash = linkTo({ id });
  });
  const bound = (name: keyof StartForm): { value: string; onInput: (event: Event) => void } => ({
    value: form[name],
    onInput: (event) => setForm({ ...form, [name]: (event.target as HTMLInputElement).value }),
  });
  const chooseAgent = (event: Event): void =>
    setForm({ ...form, backend: (event.target as HTMLSelectElement).value, model: '' });

  return (
    <form class="start" {...handlers}>
      <h1>Start a run</h1>
      <p class="remark">
        Agents work on a copy, in a sandbox. You get a branch with a verdict, and your files stay as they are.
      </p>
      <div class="card pad fields">
        <label class="whole">
          Task
          <textarea ref={taskField} rows={4} required placeholder="What should be done?" {...bound('task')} />
        </label>
        <label class="whole">
          <span>
            Checks <small>commands that must pass on the result, one on each line</small>
          </span>
          <textarea class="mono" rows={1} spellcheck={false} autocapitalize="off" {...bound('checks')} />
          <small>
            {choices?.checks.length
              ? `These run as well: ${choices.checks.join(', ')}`
              : "One that fails now is the strongest proof. With none, fak looks for the project's tests."}
          </small>
        </label>
        <label>
          Agent
          <select
            value={form.backend || choices?.backend}
            disabled={choices?.backends.length === 1}
            onInput={chooseAgent}
          >
            {choices?.backends.map((name) => (
              <option value={name}>{AGENTS[name]}</option>
            ))}
          </select>
        </label>
        {choices?.backend !== 'command' && (
          <label>
            Model
            <input
              type="text"
              spellcheck={false}
              placeholder={choices?.model ?? "The agent's own choice"}
              {...bound('model')}
            />
          </label>
        )}
        {choices && choices.efforts.length > 0 && (
          <EffortBar
            levels={choices.efforts}
            chosen={effort}
            usual={choices.effort}
            onChoose={(level) => setForm({ ...form, effort: level })}
          />
        )}
        <label>
          Who works
          <select {...bound('team')}>
            {Object.entries(TEAMS).map(([team, words]) => (
              <option value={team}>{team === 'usual' && choices ? `${choices.team} (default)` : words}</option>
            ))}
          </select>
        </label>
        <label>
          Token cap
          <input type="text" placeholder={choices?.cap} {...bound('cap')} />
        </label>
        {form.team === 'rivals' && (
          <label>
            How many rivals
            <input type="number" min={2} required {...bound('rivals')} />
          </label>
        )}
      </div>
      <Problem text={error ?? (refusal instanceof Unreachable ? undefined : refusal?.message)} />
      <p class="line">
        <button type="submit" class="primary" aria-disabled={isBusy} aria-busy={isBusy}>
          Start
        </button>
        <small class="keys">
          <kbd>Ctrl</kbd> <kbd>Enter</kbd>
        </small>
      </p>
    </form>
  );
}
