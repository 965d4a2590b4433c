import { spawnSync } from 'node:child_process';
import { createLogUpdate } from 'log-update';
import stringWidth from 'string-width';
import type { Progress } from '../../app/observer.ts';
import { paintFor } from '../paint.ts';
import type { Screen } from './frame.ts';

const TICK_MS = 125;
const TICKS_PER_SECOND = 1000 / TICK_MS;
const TICKS_PER_READ = 3;

/** A terminal narrows a moment before it says so. A frame drawn in that moment must not wrap and take more rows. */
function neverWrapping(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return Object.create(stream, { write: { value: (text: string) => stream.write(`\u001b[?7l${text}\u001b[?7h`) } });
}

/** After `bg`, the terminal belongs to the shell. `ps` marks the foreground with a plus. */
function isInBackground(): boolean {
  const { status, stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(process.pid)], { encoding: 'utf8' });
  return status === 0 && !stdout.includes('+');
}

/** Something that reads keys while the view is open. */
export interface ViewInput<Status> {
  update(status: Status, ownsTerminal: () => boolean): void;
  close(): void;
}

/** Redraws the lines that `frame` makes of a status, in place, until it is closed. */
export function openLiveView<Status>(
  stream: NodeJS.WriteStream,
  readStatus: () => Status,
  frame: (status: Status, screen: Screen) => string[],
  input?: ViewInput<Status>,
): Progress & { redraw(): void } {
  // The cursor is never hidden, so no exit can lose it, not even SIGKILL or Ctrl-Z.
  const update = createLogUpdate(neverWrapping(stream), { showCursor: true });
  const paint = paintFor(stream);
  let status: Status | undefined;
  let shownLines: string[] = [];
  let tick = 0;
  let inBackground = false;
  let pendingTick: NodeJS.Immediate | undefined;

  function draw(): void {
    if (!status || inBackground) return;
    shownLines = frame(status, { columns: stream.columns, rows: stream.rows, tick, paint });
    update(shownLines.join('\n'));
  }

  /** A job that was started with `&` got no signal that told it so. */
  function ownsTerminal(): boolean {
    inBackground ||= isInBackground();
    return !inBackground;
  }

  function advance(): void {
    // A shell sends no signal when it brings a running job to the foreground.
    if (inBackground && tick % TICKS_PER_SECOND === 0) inBackground = isInBackground();
    if (tick++ % TICKS_PER_READ === 0) {
      try {
        status = readStatus();
        input?.update(status, ownsTerminal);
      } catch {
        // Failing to read the status must not end the run. The last frame stays, and the final status reports it.
      }
    }
    draw();
  }

  /** A terminal that narrows wraps the lines on it, and log-update erases only as many rows as it wrote. */
  function resize(): void {
    if (inBackground) return;
    const extraRows = shownLines.reduce(
      (sum, line) => sum + Math.max(0, Math.ceil(stringWidth(line) / stream.columns) - 1),
      0,
    );
    update.clear();
    stream.moveCursor(0, -extraRows);
    stream.clearScreenDown();
    draw();
  }

  /** After Ctrl-Z the shell has written below the last frame, so erasing that many rows would erase the shell's. */
  function startNewFrame(): void {
    update.done();
    shownLines = [];
    inBackground = isInBackground();
  }

  // Node runs due timers before signal listeners. The extra step lets SIGCONT be seen before the next frame is drawn.
  const timer = setInterval(() => {
    pendingTick = setImmediate(advance);
  }, TICK_MS).unref();
  process.on('SIGCONT', startNewFrame);
  stream.on('resize', resize);
  return {
    event() {},
    redraw: draw,
    close() {
      status = undefined;
      input?.close();
      clearInterval(timer);
      clearImmediate(pendingTick);
      process.off('SIGCONT', startNewFrame);
      stream.off('resize', resize);
      update.clear();
    },
  };
}
