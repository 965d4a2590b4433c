import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { DiffLines } from '../protocol.ts';
import { apiPath, get } from './api.ts';
import { Problem } from './forms.tsx';

/** The browser lays out only the blocks that are in sight. The style gives the others this many lines' height. */
const BLOCK_LINES = 200;

function blocksOf({ lines, cut }: DiffLines): VNode {
  const blocks = Array.from({ length: Math.ceil(lines.length / BLOCK_LINES) }, (_, at) =>
    lines.slice(at * BLOCK_LINES, (at + 1) * BLOCK_LINES),
  );
  return (
    <pre class="diff" tabIndex={0}>
      {blocks.map((block) => (
        <div class={block.length === BLOCK_LINES ? 'block' : undefined}>
          {block.map(({ kind, text }) => (
            <span class={kind}>{text}</span>
          ))}
        </div>
      ))}
      {cut > 0 && <span class="meta">… {cut} more not shown</span>}
    </pre>
  );
}

/** One file of a large diff. Its lines are fetched when it is opened. */
export function LongDiff(props: { subject: string; address: string; summary: ComponentChildren }): VNode {
  const [diff, setDiff] = useState<DiffLines | undefined>(undefined);
  const [error, setError] = useState<string | undefined>(undefined);
  const load = (): void => {
    const path = apiPath('diff', { id: props.subject, key: props.address });
    if (!diff) get<DiffLines>(path).then(setDiff, ({ message }: Error) => setError(message));
  };
  const lines = useMemo(() => diff && blocksOf(diff), [diff]);
  return (
    <details class="file" onToggle={load}>
      {props.summary}
      {lines ?? (error ? <Problem text={error} /> : <p class="remark pad">Loading…</p>)}
    </details>
  );
}
