import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const IN_HOME = `
  .ssh .gnupg .aws .azure .kube .docker .password-store .terraform.d .vault-token .netrc .pgpass .my.cnf
  .git-credentials .npmrc .yarnrc .yarnrc.yml .pypirc .gem/credentials .bundle/config .cargo/credentials
  .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .codex .claude .claude.json .gemini
  .bash_history .zsh_history .local/share/keyrings .cache/huggingface/token Library/Keychains`;
const IN_CONFIG = 'gh hub glab-cli gcloud git/credentials op rclone pypoetry/auth.toml github-copilot anthropic';

/** The credential files and directories that exist on this machine, with links resolved. */
export function credentialPaths(): string[] {
  const { CODEX_HOME, CLAUDE_CONFIG_DIR, XDG_CONFIG_HOME, KUBECONFIG, GOOGLE_APPLICATION_CREDENTIALS } = process.env;
  const under = (root: string, names: string): string[] =>
    names
      .trim()
      .split(/\s+/)
      .map((name) => join(root, name));
  const paths = [
    ...under(homedir(), IN_HOME),
    ...under(XDG_CONFIG_HOME || join(homedir(), '.config'), IN_CONFIG),
    ...[CODEX_HOME, CLAUDE_CONFIG_DIR, KUBECONFIG, GOOGLE_APPLICATION_CREDENTIALS].filter((path) => path !== undefined),
  ];
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path)))];
}

/** A read-only mount does not keep a process from connecting to a socket, so each one has to be covered. */
export function hostSockets(): string[] {
  const bound = readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set([...bound].map(([, path = '']) => path))]
    .filter((path) => existsSync(path) && statSync(path).isSocket())
    .map((path) => realpathSync.native(path));
}
