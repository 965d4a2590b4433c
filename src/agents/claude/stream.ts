import type { TranscriptStep } from '../contract.ts';
import type { Progress } from '../vendor.ts';

type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string }
  | { type: 'tool_use'; name: string; input: Record<string, string | undefined> }
  | { type: 'tool_result'; content: string | { text?: string }[]; is_error?: boolean };

interface Result {
  type: 'result';
  subtype: string;
  is_error: boolean;
  terminal_reason?: string;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
}

/** A line of `claude -p --output-format stream-json`. */
type Event = { session_id?: string } & (
  | { type: 'system'; subtype: string; attempt?: number; error?: string }
  | {
      type: 'assistant' | 'user';
      message: { content: Block[] | string; model?: string };
      error?: string;
      tool_use_result?: unknown;
    }
  | Result
);

function failure({ result, errors, terminal_reason, subtype }: Result): string {
  return errors?.join(' ') || result || terminal_reason || subtype;
}

function resultText(content: string | { text?: string }[]): string {
  return typeof content === 'string' ? content : content.map(({ text }) => text ?? '').join('\n');
}

export function progress(line: object): Progress {
  const event = line as Event;
  if (event.type === 'system') return event.subtype === 'init' ? { thread: event.session_id } : {};
  if (event.type === 'result') {
    return !event.is_error && event.terminal_reason === 'completed'
      ? { ending: { finished: true }, message: event.result ?? '' }
      : { ending: { finished: false, error: failure(event), status: event.api_error_status ?? undefined } };
  }
  // Claude Code writes a message of its own to report a failure.
  if (event.type === 'assistant') return { worked: !event.error && event.message.model !== '<synthetic>' };
  const block = event.type === 'user' ? event.message.content[0] : undefined;
  if (typeof block !== 'object' || block.type !== 'tool_result') return {};
  const output = resultText(block.content);
  const exit = /^Exit code \d+\n/.exec(output)?.[0];
  if (block.is_error && output.startsWith('Sandbox is required')) return { command: { output, failed: true } };
  if (block.is_error) return exit ? { command: { output: output.slice(exit.length), failed: true } } : {};
  return Object.hasOwn(event.tool_use_result ?? {}, 'stdout') ? { command: { output, failed: false } } : {};
}

function blockStep(block: Block): TranscriptStep {
  switch (block.type) {
    case 'text':
      return { kind: 'message', text: block.text };
    case 'tool_result':
      return { kind: block.is_error ? 'error' : 'output', text: resultText(block.content) };
    case 'tool_use': {
      const { name, input } = block;
      if (name === 'Bash') return { kind: 'command', text: input.command ?? '' };
      if (name === 'Edit' || name === 'Write')
        return { kind: 'edit', text: `${name.toLowerCase()} ${input.file_path}` };
      return { kind: 'tool', text: `${name} ${input.file_path ?? input.description ?? JSON.stringify(input)}` };
    }
    default:
      return { kind: 'thinking', text: block.thinking };
  }
}

export function steps(line: object): TranscriptStep[] | undefined {
  const event = line as Event;
  if (!event.session_id) return undefined;
  switch (event.type) {
    case 'system':
      return event.subtype === 'api_retry' ? [{ kind: 'error', text: `Retry ${event.attempt}: ${event.error}` }] : [];
    case 'assistant':
    case 'user': {
      // The result repeats a message that only reports a failure.
      if (event.error || typeof event.message.content === 'string') return [];
      const said = event.message.content.filter(({ type }) => event.type === 'assistant' || type === 'tool_result');
      return said.map(blockStep);
    }
    case 'result':
      return event.is_error ? [{ kind: 'error', text: failure(event) }] : [];
    default:
      return [];
  }
}
