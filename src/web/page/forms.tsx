import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';

const drafts = new Map<string, unknown>();

/** State that is still there when the user comes back from another run. */
export function useDraft<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, show] = useState(() => (drafts.get(name) as T | undefined) ?? initial);
  const keep = (typed: T): void => {
    drafts.set(name, typed);
    show(typed);
  };
  return [value, keep];
}

export interface Submission {
  isBusy: boolean;
  error?: string;
  /** For the form. Ctrl-Enter sends it from any of its fields. */
  handlers: { onSubmit(event: Event): void; onKeyDown(event: KeyboardEvent): void };
}

export function useSubmission(send: () => Promise<void>): Submission {
  const [state, setState] = useState<Omit<Submission, 'handlers'>>({ isBusy: false });
  const isSending = useRef(false);
  const submit = async (): Promise<void> => {
    isSending.current = true;
    setState({ isBusy: true });
    const error = await send().then(
      () => undefined,
      ({ message }: Error) => message,
    );
    isSending.current = false;
    setState({ isBusy: false, error });
  };
  const handlers = {
    onSubmit(event: Event): void {
      event.preventDefault();
      if (!isSending.current) void submit();
    },
    onKeyDown(event: KeyboardEvent): void {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      (event.currentTarget as HTMLFormElement).requestSubmit();
    },
  };
  return { ...state, handlers };
}

export function Problem({ text }: { text?: string }): VNode | null {
  if (!text) return null;
  return (
    <p class="note bad prose" role="alert">
      {text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part))}
    </p>
  );
}
