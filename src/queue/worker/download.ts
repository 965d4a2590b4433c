import { appendFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { privateDirectory } from '../../support/files.ts';
import type { Download, LineToRun } from '../protocol.ts';

export async function download(line: LineToRun, { file, bytes }: Download, path: string, mode = 0o600): Promise<void> {
  writeFileSync(path, '', { mode });
  for (let offset = 0; offset < bytes; ) {
    const piece = Buffer.from(await line.call('read', { file, offset }), 'base64');
    if (piece.length === 0) throw new Error('A file of the run became shorter while it was sent.');
    appendFileSync(path, piece);
    offset += piece.length;
  }
}

/** Copies one of the run's directories. It holds plain files alone, so no path can lead out through a link. */
export async function downloadDirectory(line: LineToRun, of: 'copies' | 'holdout', directory: string): Promise<number> {
  const files = await line.call('files', { of });
  for (const file of files) {
    const path = join(directory, file.path);
    privateDirectory(dirname(path));
    await download(line, file, path, file.isExecutable ? 0o755 : 0o644);
  }
  return files.length;
}
