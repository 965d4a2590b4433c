import type { WireFormat } from '../contract.ts';
import { chat } from './chat.ts';
import type { Format } from './format.ts';
import { messages } from './messages.ts';
import { responses } from './responses.ts';

const FORMATS: Record<WireFormat, Format> = { responses, messages, chat };

/** The format of a request, by its path. An agent may speak several; `usual` is for a path that names none. */
export function formatOf(path: string, usual: WireFormat): Format {
  const named = /\/(responses|messages|chat)(?:\/|$)/.exec(path)?.[1] as WireFormat | undefined;
  return FORMATS[named ?? usual];
}
