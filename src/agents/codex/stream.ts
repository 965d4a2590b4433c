import type { TranscriptStep } from '../contract.ts';
import type { Progress } from '../vendor.ts';

interface Item {
  type: string;
  text: string;
  message: string;
  command: string;
  aggregated_output: string;
  exit_code: number | null;
  changes: { path: string; kind: string }[];
  tool?: string;
}

/** A line of `codex exec --json`. */
type Event =
  | { type: 'thread.started'; thread_id: string }
  | { type: 'item.started' | 'item.updated' | 'item.completed'; item: Item }
  | { type: 'turn.failed'; error: { message: string } }
  | { type: 'error'; message?: string }
  | { type: 'turn.started' | 'turn.completed' };

const NO_CONNECTION = /error sending request|connection failed/i;

/** Codex repeats the body of a 400 and nothing else. */
function httpStatus(message: string): number | undefined {
  const status = /status:? (\d{3})\b/.exec(message)?.[1];
  return status ? Number(status) : message.startsWith('{') ? 400 : undefined;
}

export function progress(line: object): Progress {
  const event = line as Event;
  switch (event.type) {
    case 'thread.started':
      return { thread: event.thread_id };
    case 'turn.completed':
      return { worked: true, ending: { finished: true } };
    case 'turn.failed':
      return { ending: { finished: false, error: event.error.message, status: httpStatus(event.error.message) } };
    case 'item.started':
      return { worked: event.item.type !== 'error' };
    case 'item.completed': {
      const { type, text, aggregated_output, exit_code } = event.item;
      if (type === 'command_execution') return { command: { output: aggregated_output, failed: exit_code !== 0 } };
      return type === 'agent_message' ? { worked: true, message: text } : { worked: type !== 'error' };
    }
    case 'error':
      return { unreachable: NO_CONNECTION.test(event.message ?? '') };
    default:
      return {};
  }
}

function completedSteps(item: Item): TranscriptStep[] {
  switch (item.type) {
    case 'agent_message':
      return [{ kind: 'message', text: item.text }];
    case 'reasoning':
      return [{ kind: 'thinking', text: item.text }];
    case 'command_execution':
      return [
        { kind: 'output', text: item.aggregated_output.trimEnd() },
        { kind: 'error', text: item.exit_code ? `Exit code ${item.exit_code}` : '' },
      ];
    case 'file_change':
      return item.changes.map(({ kind, path }) => ({ kind: 'edit', text: `${kind} ${path}` }));
    case 'error':
      return [{ kind: 'error', text: item.message }];
    default:
      return [{ kind: 'tool', text: item.tool ?? item.type }];
  }
}

export function steps(line: object): TranscriptStep[] | undefined {
  const event = line as Event;
  switch (event.type) {
    case 'item.started':
      return event.item.type === 'command_execution' ? [{ kind: 'command', text: event.item.command }] : [];
    case 'item.completed':
      return completedSteps(event.item);
    case 'error':
      return event.message === undefined ? undefined : [{ kind: 'error', text: event.message }];
    // A failed turn repeats the `error` event before it.
    case 'turn.failed':
    case 'thread.started':
    case 'turn.started':
    case 'turn.completed':
    case 'item.updated':
      return [];
    default:
      return undefined;
  }
}
