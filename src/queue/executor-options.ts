import type { Caller } from '../gateway/events.ts';
import type { LocalOptions } from '../jobs/local-executor.ts';
import type { Warning } from '../support/warning.ts';

/** What either executor is opened with. The keys that are added here serve only a queue. */
export interface ExecutorOptions extends LocalOptions {
  runId?: string;
  /** A directory in which the workers' changes outlast this process. */
  returnedWork?: string;
  /** Called at once, and again while its cause lasts. */
  onWarning: (warning: Warning) => void;
  /** A worker has taken a turn of this caller's, or with none the checks. */
  onTaken?: (machine: string, caller?: Caller) => void;
}
