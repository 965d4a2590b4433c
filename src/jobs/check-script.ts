/** Without `--norc`, bash reads ~/.bashrc when its input is a socket, as Node's pipes are. */
const BASH = ['/bin/bash', '--norc', '-c'];

/** The command line that runs a check, so that it fails when any line or any stage of a pipe does. */
export async function checkArgv(command: string): Promise<string[]> {
  const mayHideFailure = /[\n;|]/.test(command.trim());
  if (!mayHideFailure) return [...BASH, command];
  const { strictScript } = await import('./strict-script.ts');
  return [...BASH, strictScript(command)];
}
