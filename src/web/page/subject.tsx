import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { DecisionView, SubjectView } from '../protocol.ts';
import { apiPath, refresh, Unreachable, useLive } from './api.ts';
import { Decision } from './decision.tsx';
import { Problem } from './forms.tsx';
import { Markup } from './markup.tsx';
import { linkTo, type Place } from './navigation.ts';
import { fullTime } from './time.ts';
import { Transcripts } from './transcripts.tsx';

const pauseAfter = ({ isLive }: SubjectView): number => (isLive ? 600 : 2000);

/** One run or one wave. */
export function Subject({ place }: { place: Place }): VNode {
  const { value: view, error } = useLive(apiPath('subject', { id: place.id }), pauseAfter);
  const problem = error instanceof Unreachable ? undefined : error?.message;
  // The list is read less often, and should not tell another story meanwhile.
  useEffect(() => view && refresh(), [view?.isLive, view?.decisions.length]);
  if (!view) return <Problem text={problem} />;

  const { id, title, launchedAt, parent, head, doing, failure, sections, transcripts, isLive } = view;
  const decisionsIn = (wanted: DecisionView['place']): VNode[] =>
    view.decisions
      .filter((decision) => decision.place === wanted)
      .map((decision) => <Decision key={decision.key} decision={decision} subject={id} />);
  const chosen = transcripts && place.transcript;
  return (
    <>
      <div class="heading">
        <div>
          <p class="remark">
            {parent && <a href={linkTo({ id: parent.id })}>{parent.label}</a>}
            {parent && ' · '}
            {view.shortId} · {fullTime(launchedAt)}
          </p>
          <p class="task">{title}</p>
        </div>
        {decisionsIn('header')}
      </div>
      <div class="top">
        <Problem text={problem ?? failure} />
        {doing && (
          <p class="note busy" role="status">
            <span class="pulse">●</span> {doing}…
          </p>
        )}
        <Markup source={head} subject={id} />
        {decisionsIn('card')}
        {decisionsIn('footer')}
      </div>
      {transcripts && (
        <nav class="tabs" aria-label="Views of the run">
          <a href={linkTo({ id: place.id })} aria-current={chosen === undefined || undefined}>
            Evidence
          </a>
          <a href={linkTo({ id: place.id, transcript: '' })} aria-current={chosen !== undefined || undefined}>
            Transcripts <small>{transcripts.length}</small>
          </a>
        </nav>
      )}
      {transcripts && chosen !== undefined && (
        <Transcripts subject={place.id} tabs={transcripts} chosen={chosen} isLive={isLive} />
      )}
      <div hidden={chosen !== undefined}>
        {Object.entries(sections).map(([name, source]) => (
          <Markup key={name} source={source} subject={id} />
        ))}
      </div>
    </>
  );
}
