import { isNamedLikeSecret } from '../support/secret-names.ts';

/** Settings of package managers, which often hold a registry's password. */
const REGISTRY_SETTINGS = /^(\.condarc|pip\.conf|auth\.(json|toml))$/;
const SECRET_SETTING = /token|secret|passw|credential|authoriz|api.?key|_auth|extraheader/i;
/** `name = value`, where a TOML value may go on for several lines. */
const ASSIGNMENT = /^[^\n=]*=[ \t]*(\[[^\]]*\]|"""[\s\S]*?"""|'''[\s\S]*?''')?.*$/gm;
/** Where mise and Cargo set variables, which may be called anything. */
const ENV_TABLE = /^\[\[?env[.\]].*(\n(?!\[).*)*/gm;
const URL_LOGIN = /(?<=:\/\/)[^\s/]*@/g;

export const isSecretFile = (name: string): boolean => isNamedLikeSecret(name) || REGISTRY_SETTINGS.test(name);

export const mentionsCredential = (text: string): boolean => SECRET_SETTING.test(text);

/** A command such as `openssl enc -k WORD` is itself the key. */
export const commandMayHoldKey = (command: string): boolean => /pass|secret|token|key|\s-k\s|:\/\/\S*@/i.test(command);

/** Removes the user name and password from each URL in a text. */
export const withoutUrlLogins = (text: string): string => text.replace(URL_LOGIN, '');

/** A settings file without its credentials, its variables and the logins in its URLs. */
export function withoutCredentials(settings: string): string {
  const isPrivate = (assignment: string): boolean => /^env\b/.test(assignment) || mentionsCredential(assignment);
  return withoutUrlLogins(settings)
    .replace(ENV_TABLE, '')
    .replace(ASSIGNMENT, (assignment) => (isPrivate(assignment) ? '' : assignment));
}
