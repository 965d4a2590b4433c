import { listed } from '../support/text.ts';
import { canRedraw } from './progress.ts';

export interface VerificationProgress {
  onChecks: (commands: string[], base: string) => void;
  onWaiting: (why: string) => void;
  /** Erases it. */
  close: () => void;
}

/** On a terminal, one line that shows that a change is being judged. Anywhere else, nothing. */
export async function openVerificationProgress(stream: NodeJS.WriteStream): Promise<VerificationProgress | undefined> {
  if (!canRedraw(stream)) return undefined;
  const [{ openLiveView }, { activityLine }] = await Promise.all([
    import('./live/screen.ts'),
    import('./live/activity.ts'),
  ]);
  const startedAt = Date.now();
  let doing = 'Reading the change';
  const view = openLiveView(
    stream,
    () => doing,
    (text, screen) => [activityLine(text, Date.now() - startedAt, screen)],
  );
  return {
    onChecks(commands, base) {
      doing =
        commands.length > 0 ? `Running ${listed(commands, 2)} on ${base} and on the change` : 'Reviewing the change';
    },
    onWaiting(why) {
      doing = why;
    },
    close: () => view.close(),
  };
}
