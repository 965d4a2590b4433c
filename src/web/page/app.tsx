import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ListView } from '../protocol.ts';
import { apiPath, useLive } from './api.ts';
import { Problem } from './forms.tsx';
import { linkTo, usePlace } from './navigation.ts';
import { NewRun } from './new-run.tsx';
import { RunList } from './run-list.tsx';
import { Subject } from './subject.tsx';

const FIRST_ROWS = 25;
const LIST_PAUSE_MS = 1500;

/** On a wide screen the most pressing run is opened beside the list, and with no runs the form for the first. */
function openFirst({ groups, isEmpty, canStart }: ListView): void {
  const first = matchMedia('(min-width: 901px)').matches ? groups[0]?.rows[0]?.id : undefined;
  const id = isEmpty && canStart ? 'new' : first;
  if (id) location.replace(linkTo({ id }));
}

export function App(): VNode {
  const place = usePlace();
  const [find, setFind] = useState('');
  const [most, setMost] = useState(FIRST_ROWS);
  const { value: list, error } = useLive<ListView>(apiPath('list', { find, most }), () => LIST_PAUSE_MS);
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    if (list) document.title = `${list.needing > 0 ? `(${list.needing}) ` : ''}${list.repository} · fak`;
  }, [list]);
  useEffect(() => {
    if (list && !place.id) openFirst(list);
  }, [list === undefined]);
  // The Tab key goes on in what was opened, and not through the rest of the list.
  useLayoutEffect(() => {
    scrollTo(0, 0);
    if (place.id) main.current?.focus({ preventScroll: true });
  }, [place.id]);

  return (
    <div class={place.id ? 'app has-subject' : 'app'}>
      <div class="connection">
        <Problem text={error?.message} />
      </div>
      <aside>
        <header>
          <p>
            <b>fak</b> <span>{list?.repository}</span>
          </p>
          {list?.canStart && (
            <a class="button new-run" href={linkTo({ id: 'new' })}>
              New run
            </a>
          )}
          <input
            class="find"
            type="search"
            aria-label="Find a run"
            placeholder="Find a run"
            value={find}
            onInput={(event) => setFind(event.currentTarget.value)}
          />
        </header>
        {list && <RunList list={list} openId={place.id} onMore={() => setMost(most * 4)} />}
        <footer class="keys">
          <kbd>j</kbd> <kbd>k</kbd> runs <kbd>t</kbd> transcripts <kbd>n</kbd> new <kbd>/</kbd> find
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        <a class="back" href={linkTo({ id: '' })}>
          ← All runs {list && list.needing > 0 && <span class="badge warn">{list.needing} for you</span>}
        </a>
        {place.id === 'new' && <NewRun />}
        {place.id !== 'new' && place.id && <Subject key={place.id} place={place} />}
        {!place.id && list && <p class="empty">Choose a run to see its evidence.</p>}
      </main>
    </div>
  );
}
