import type { VNode } from 'preact';
import type { DecisionView } from '../protocol.ts';
import { post } from './api.ts';
import { Problem, useDraft, useSubmission } from './forms.tsx';
import { Markup } from './markup.tsx';

export function Decision({ decision, subject }: { decision: DecisionView; subject: string }): VNode {
  const { key, place, tone, title, body, field, button } = decision;
  const [text, setText] = useDraft(key, field?.initial ?? '');
  const { isBusy, error, handlers } = useSubmission(async () => {
    await post('decide', { id: subject, key, text });
    setText(field?.initial ?? '');
  });
  const typing = {
    value: text,
    required: true,
    readOnly: isBusy,
    onInput: (event: Event) => setText((event.target as HTMLInputElement).value),
  };
  return (
    <form class={`decision in-${place} ${tone} ${field?.kind ?? 'plain'}`} aria-label={title} {...handlers}>
      {place === 'card' && (
        <div class="about stack">
          <h2>{title}</h2>
          <Markup source={body} subject={subject} />
        </div>
      )}
      {field?.kind === 'text' && <textarea rows={1} aria-label={field.label} placeholder={field.label} {...typing} />}
      {field?.kind === 'tokens' && (
        <label>
          {field.label} <input type="text" autocomplete="off" {...typing} />
        </label>
      )}
      <button type="submit" class={place === 'card' ? 'primary' : undefined} aria-disabled={isBusy} aria-busy={isBusy}>
        {button}
      </button>
      <Problem text={error} />
    </form>
  );
}
