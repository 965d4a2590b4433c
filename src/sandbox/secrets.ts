import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isWithin } from '../support/files.ts';

// Shell profiles are here because keys are commonly exported from them.
const IN_HOME = `
  .ssh .gnupg .aws .azure .kube .docker .oci .password-store .terraform.d .terraformrc .vault-token .netrc .pgpass .my.cnf
  .git-credentials .npmrc .yarnrc .yarnrc.yml .pypirc .gem/credentials .bundle/config .cargo/credentials
  .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .s3cfg .boto .codex .claude .claude.json
  .claude.json.backup .gemini .bash_history .zsh_history .local/share/keyrings .cache/huggingface/token .mozilla
  .bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile Library/Keychains`;
const IN_CONFIG = `
  gh hub glab-cli gcloud git/credentials op rclone sops pypoetry/auth.toml containers/auth.json github-copilot anthropic
  google-chrome chromium`;
const NAMED_BY = `
  CODEX_HOME CLAUDE_CONFIG_DIR KUBECONFIG GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE GNUPGHOME
  DOCKER_CONFIG GH_CONFIG_DIR NPM_CONFIG_USERCONFIG npm_config_userconfig NETRC`;

const words = (text: string): string[] => text.trim().split(/\s+/);

/** The paths that exist, with links resolved. One may vanish at any moment, or lie where we may not look. */
export function realPaths(paths: readonly string[]): string[] {
  const real = paths.flatMap((path) => {
    try {
      return existsSync(path) ? realpathSync.native(path) : [];
    } catch {
      return [];
    }
  });
  return [...new Set(real)];
}

/** The credential files and directories that exist on this machine. */
export function credentialPaths(): string[] {
  const home = homedir();
  const config = process.env.XDG_CONFIG_HOME || join(home, '.config');
  const found = realPaths([
    ...words(IN_HOME).map((name) => join(home, name)),
    ...words(IN_CONFIG).map((name) => join(config, name)),
    ...words(NAMED_BY).flatMap((name) => process.env[name] || []),
  ]);
  // A history file is often a link to /dev/null.
  return found.filter((path) => !isWithin(path, '/dev'));
}

/** A read-only mount does not keep a process from connecting to a socket, so each visible one has to be hidden. */
export function hostSockets(isVisible: (path: string) => boolean): string[] {
  const bound = [...readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm)];
  const paths = [...new Set(bound.map(([, path = '']) => path))].filter(isVisible);
  return realPaths(paths).filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}
