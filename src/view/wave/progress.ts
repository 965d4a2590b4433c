import type { WaveProgress } from '../../app/wave-status.ts';
import type { WaveEntry } from '../../batch/wave/record.ts';
import type { WaveStatus } from '../../batch/wave/schema.ts';
import { listed, oneLine } from '../../support/text.ts';
import { clock } from '../figures.ts';
import { canRedraw } from '../progress.ts';
import { withoutCiCommands } from '../text-layout.ts';

/** A wave's status is read from many files, and its items take minutes. */
const READ_EVERY_MS = 1000;

function describe(entry: WaveEntry): string | undefined {
  switch (entry.type) {
    case 'warned':
      return `warning: ${entry.message}`;
    case 'base_checked':
      return `the base is checked: ${listed(Object.keys(entry.baseline.failing)) || 'there is no check'}`;
    case 'item_started':
      return `item ${entry.item} started as ${entry.run_id}`;
    case 'item_ended':
      return `item ${entry.item} ${entry.outcome}: ${entry.reason}`;
    case 'item_blocked':
      return `item ${entry.item} blocked: ${entry.reason}`;
    case 'item_delivered':
      return `item ${entry.item}${entry.failed ? ' is held back' : ''}: ${entry.reason}`;
    case 'ended':
      return entry.stop && `stopped (${entry.stop.cause}): ${entry.stop.detail}`;
    default:
      return undefined;
  }
}

function openEventLines(stream: NodeJS.WritableStream): WaveProgress {
  const start = Date.now();
  return {
    event(entry) {
      const line = describe(entry);
      if (line) stream.write(`[${clock(entry.at - start)}] ${withoutCiCommands(oneLine(line, 600))}\n`);
    },
    close() {},
  };
}

/** Shows a wave as it goes: a table that is redrawn on a terminal, and one line for each event anywhere else. */
export async function openWaveProgress(
  stream: NodeJS.WriteStream,
  read: () => Promise<WaveStatus>,
): Promise<WaveProgress> {
  if (!canRedraw(stream)) return openEventLines(stream);
  const [{ openLiveView }, { waveFrame }] = await Promise.all([import('../live/screen.ts'), import('./frame.ts')]);
  let latest = await read();
  const refresh = async (): Promise<void> => {
    // Failing to read the status must not end the wave. The last frame stays, and the final status reports it.
    latest = await read().catch(() => latest);
  };
  const timer = setInterval(() => void refresh(), READ_EVERY_MS).unref();
  const view = openLiveView(stream, () => latest, waveFrame);
  return {
    event() {},
    close() {
      clearInterval(timer);
      view.close();
    },
  };
}
