import type { VNode } from 'preact';

interface Props {
  /** Ascending. */
  levels: string[];
  /** Empty for the default, which is `usual` if that is known. */
  chosen: string;
  usual?: string;
  onChoose: (level: string) => void;
}

/** Radio buttons, drawn as a bar that is filled up to the level that would be used. */
export function EffortBar({ levels, chosen, usual, onChoose }: Props): VNode {
  const reached = levels.indexOf(chosen || (usual ?? ''));
  const fill = chosen ? 'filled' : 'usual';
  return (
    <fieldset class={chosen === 'ultracode' ? 'effort ultracode' : 'effort'}>
      <legend>Effort</legend>
      <div>
        {['', ...levels].map((level) => (
          <label key={level} class={level && levels.indexOf(level) <= reached ? fill : undefined}>
            <input type="radio" name="effort" checked={level === chosen} onChange={() => onChoose(level)} />
            <span>{level || 'default'}</span>
          </label>
        ))}
      </div>
      <p class="remark">
        {chosen === 'ultracode' && 'xhigh, and each worker may use sub-agents. They are paid from the same cap.'}
        {!chosen && (usual ? `The default is ${usual}.` : 'The agent chooses how hard it thinks.')}
      </p>
    </fieldset>
  );
}
