import type { VNode } from 'preact';
import type { ListRow, ListView } from '../protocol.ts';
import { linkTo } from './navigation.ts';
import { shortTime } from './time.ts';

function Row({ row, isOpen }: { row: ListRow; isOpen: boolean }): VNode {
  const { id, title, sign, tone, word, remark, launchedAt } = row;
  return (
    <li>
      <a href={linkTo({ id })} class={tone} aria-current={isOpen ? 'page' : undefined}>
        <span class={tone === 'busy' ? 'sign pulse' : 'sign'} aria-hidden="true">
          {sign}
        </span>
        <span class="title">{title}</span>
        <small>
          <b>{word}</b>
          {remark && ` · ${remark}`}
        </small>
        <time dateTime={launchedAt}>{shortTime(launchedAt)}</time>
      </a>
    </li>
  );
}

export function RunList({ list, openId, onMore }: { list: ListView; openId: string; onMore: () => void }): VNode {
  if (list.groups.length === 0) return <p class="empty">{list.isEmpty ? 'No runs yet.' : 'No run matches.'}</p>;
  return (
    <nav class="runs" aria-label="Runs and waves">
      {list.groups.map(({ title, rows, more }) => (
        <section key={title} aria-label={title}>
          <h4>
            {title} <span>{(rows.length + more).toLocaleString('en')}</span>
          </h4>
          <ul>
            {rows.map((row) => (
              <Row key={row.id} row={row} isOpen={row.id === openId} />
            ))}
          </ul>
          {more > 0 && (
            <button type="button" onClick={onMore}>
              Show more
            </button>
          )}
        </section>
      ))}
    </nav>
  );
}
