import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Step, TranscriptPage, TranscriptTab } from '../protocol.ts';
import { apiPath, get, repeat } from './api.ts';
import { linkTo } from './navigation.ts';

const LIVE_PAUSE_MS = 700;
const ENDED_PAUSE_MS = 5000;
/** How many of the latest steps are shown, and how many more with each request for earlier ones. */
const STEPS_AT_ONCE = 500;
const NEAR_THE_END_PX = 40;

/** The steps of one log, as it grows. After a lost connection it reads on from the same byte. */
function useSteps(id: string, key: string, isLive: boolean): Step[] | undefined {
  const [steps, setSteps] = useState<Step[] | undefined>(undefined);
  const from = useRef(0);
  useEffect(
    () =>
      repeat(async (isStopped) => {
        const path = apiPath('transcript', { id, key, from: from.current });
        // The page as a whole says when the server is gone.
        const page = await get<TranscriptPage>(path).catch(() => undefined);
        if (!page || isStopped()) return LIVE_PAUSE_MS;
        from.current = page.next;
        setSteps((earlier) => (earlier && page.steps.length === 0 ? earlier : (earlier ?? []).concat(page.steps)));
        if (page.hasMore) return 0;
        return isLive ? LIVE_PAUSE_MS : ENDED_PAUSE_MS;
      }),
    [isLive],
  );
  return steps;
}

function Transcript({ subject, tab, isLive }: { subject: string; tab: TranscriptTab; isLive: boolean }): VNode {
  const steps = useSteps(subject, tab.key, isLive);
  const box = useRef<HTMLDivElement>(null);
  // While the reader is at the end, the box follows it. Once they scroll up, nothing moves or goes away.
  const [heldAt, setHeldAt] = useState<number | undefined>(undefined);
  const first = heldAt ?? Math.max(0, (steps?.length ?? 0) - STEPS_AT_ONCE);
  useLayoutEffect(() => {
    if (heldAt === undefined) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [steps, tab.rejection]);
  useEffect(() => box.current?.scrollIntoView({ block: 'nearest' }), []);
  const onScroll = (event: Event): void => {
    const { scrollTop, scrollHeight, clientHeight } = event.currentTarget as HTMLElement;
    setHeldAt(scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX ? undefined : first);
  };
  const rows = useMemo(
    () =>
      steps?.slice(first).map(({ kind, sign, text }, at) => (
        <div key={first + at} class={`step is-${kind}`}>
          <span title={kind}>{sign}</span>
          <pre>{text}</pre>
        </div>
      )),
    [steps, first],
  );
  return (
    <div class="card transcript" ref={box} onScroll={onScroll} tabIndex={0} role="region" aria-label="Transcript">
      {first > 0 && (
        <button type="button" onClick={() => setHeldAt(Math.max(0, first - STEPS_AT_ONCE))}>
          Show earlier steps ({first.toLocaleString('en')})
        </button>
      )}
      {rows}
      {steps?.length === 0 && <p class="remark">{isLive ? 'Nothing so far.' : 'This agent printed nothing.'}</p>}
      {tab.rejection && (
        <p class="note bad">
          <b>Rejected:</b> {tab.rejection}
        </p>
      )}
    </div>
  );
}

interface Props {
  subject: string;
  tabs: TranscriptTab[];
  /** The key in the address, which may be empty. */
  chosen: string;
  isLive: boolean;
}

export function Transcripts({ subject, tabs, chosen, isLive }: Props): VNode {
  const shown = tabs.find(({ key }) => key === chosen) ?? tabs[0];
  if (!shown) return <p class="empty">{isLive ? 'No agent has started yet.' : 'This run has no transcripts.'}</p>;
  return (
    <div class="transcripts">
      <nav aria-label="Agents">
        {tabs.map(({ key, name, remark, rejection }) => (
          <a key={key} href={linkTo({ id: subject, transcript: key })} aria-current={key === shown.key || undefined}>
            {name} {rejection && <span class="count bad">✗</span>} <small>{remark}</small>
          </a>
        ))}
      </nav>
      <Transcript key={shown.key} subject={subject} tab={shown} isLive={isLive} />
    </div>
  );
}
